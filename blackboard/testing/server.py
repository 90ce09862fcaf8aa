"""Runs a server for a test, as a child process on a temporary folder."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from blackboard import _child_process
from blackboard.model.errors import SetupError
from blackboard.model.local import ADDRESS_FILE, TOKEN_FILE

_SHUTDOWN_TIMEOUT = 60


class SandboxServer(NamedTuple):
    url: str
    token: str


@contextmanager
def start_server(config: str = "") -> Iterator[SandboxServer]:
    """`config` is extra TOML for its config file. Raises `SetupError` with the server's output."""
    with tempfile.TemporaryDirectory(prefix="blackboard-") as temporary:
        folder = Path(temporary)
        data, log, settings = folder / "data", folder / "log", folder / "config.toml"
        settings.write_text(f"sandbox.clock = true\n{config}", encoding="utf-8")
        command = [*_child_process.COMMAND, "serve", "--port", "0"]
        with log.open("wb") as output:
            child = subprocess.Popen(
                [*command, "--data", str(data), "--config", str(settings)],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                cwd=folder,
                env=_child_process.scratch_environment(),
            )
        with child:
            try:
                while not (data / ADDRESS_FILE).exists():
                    if child.poll() is not None:
                        reason = log.read_text(errors="replace").strip()
                        raise SetupError(f"The sandbox's server did not start. {reason}")
                    time.sleep(0.01)
                url, token = ((data / f).read_text().strip() for f in (ADDRESS_FILE, TOKEN_FILE))
                yield SandboxServer(url, token)
            finally:
                child.terminate()
                try:
                    child.wait(_SHUTDOWN_TIMEOUT)
                except subprocess.TimeoutExpired:
                    child.kill()
