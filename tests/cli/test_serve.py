import os
import signal
from urllib.request import ProxyHandler, build_opener

from tests.cli.shell import Shell


def test_serve_is_found_by_its_data_folder_and_stops_on_ctrl_c(tmp_path):
    data = tmp_path / "my data"
    with Shell(dict(os.environ)) as shell:
        assert "blackboard serve" in shell.error("observations", "--data", data)
        serving = shell.start("serve", "--data", data, "--port", 0)
        url = serving.stdout.readline().split()[-1]
        with build_opener(ProxyHandler({})).open(f"{url}/healthz") as answer:
            assert answer.status == 200
        shell("observe", "s", "a", "v", "--data", data)
        assert "is using the data folder" in shell.error("serve", "--data", data, "--port", 0)
        serving.send_signal(signal.SIGINT)
        assert serving.wait() == 0
        assert not (data / "redis.pid").exists()
