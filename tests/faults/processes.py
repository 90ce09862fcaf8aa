"""Starts a round's processes by forking, since imports would take most of a round's time."""

import multiprocessing
import os
import signal
import sys

import anyio

from blackboard.cli.main import main
from tests.faults.safeguards import leave_out
from tests.redis_servers import free_port

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.faults.preload", "pytest"])


def _run_with_log(log, function, *arguments):
    with log.open("ab") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    function(*arguments)


class ForkedProcess:
    """Runs a function, with its output in `log`. It can be started again."""

    def __init__(self, log, function, *arguments):
        self.log = log
        self._arguments = log, function, *arguments
        self._process = None

    def start(self):
        self._process = _FORKS.Process(target=_run_with_log, args=self._arguments, daemon=True)
        self._process.start()

    @property
    def is_alive(self):
        return self._process is not None and self._process.is_alive()

    def signal(self, number):
        os.kill(self._process.pid, number)

    def kill(self):
        if self.is_alive:
            self.signal(signal.SIGKILL)
            self._process.join()


def _serve(arguments, without):
    for name in [name for name in os.environ if name.startswith("BLACKBOARD_")]:
        del os.environ[name]
    os.environ["BLACKBOARD_EMBEDDINGS"] = "none"
    leave_out(without)
    sys.argv = ["blackboard", "serve", *map(str, arguments)]
    main()


class DaemonProcess(ForkedProcess):
    """`blackboard serve`, always on the same port."""

    def __init__(self, folder, arguments, without):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._address = folder / "address"
        arguments = ["--data", folder, "--port", self.port, *arguments]
        super().__init__(folder.with_suffix(".log"), _serve, arguments, without)

    async def restart(self):
        """Kills it and starts it, repeatedly if need be: it cannot start while Redis is down."""
        self.kill()
        self._address.unlink(missing_ok=True)
        self.start()
        while not self._address.exists():
            if not self.is_alive:
                output = self.log.read_text()
                assert "Redis is not available" in output.splitlines()[-1], output
                self.start()
            await anyio.sleep(0.05)
