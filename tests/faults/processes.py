"""A round's processes, which can be killed and started again."""

import os

import anyio

from tests.faults.safeguards import leave_out
from tests.forks import ForkedProcess, run_command
from tests.redis_servers import free_port


class RestartableProcess:
    """Runs a function, with its output in `log`."""

    def __init__(self, log, function, *arguments):
        self.log = log
        self._arguments = log, log, function, *arguments
        self._process = None

    def start(self):
        self._process = ForkedProcess(*self._arguments)

    @property
    def is_alive(self):
        return self._process is not None and self._process.poll() is None

    def signal(self, number):
        self._process.send_signal(number)

    def kill(self):
        if self.is_alive:
            self._process.kill()
            self._process.wait()


def _serve(arguments, without):
    leave_out(without)
    env = {name: value for name, value in os.environ.items() if not name.startswith("BLACKBOARD_")}
    run_command(["serve", *arguments], env | {"BLACKBOARD_EMBEDDINGS": "none"})


class DaemonProcess(RestartableProcess):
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
