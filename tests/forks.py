"""Starts processes from a fork server, since imports would take a third of the tests' time."""

import multiprocessing
import multiprocessing.connection
import multiprocessing.forkserver
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.preload", "pytest"])
_server_variables = {}
_POLLING = threading.Lock()
"""An exit status can be read only once, and starting a process polls all the others."""


def _run_with_output(stdout, stderr, function, *arguments):
    for stream, path in ((1, stdout), (2, stderr)):
        with path.open("ab") as file:
            os.dup2(file.fileno(), stream)
    function(*arguments)


class ForkedProcess:
    """Runs a function, and appends its output to files. Its methods are those of `Popen`."""

    def __init__(self, stdout, stderr, function, *arguments):
        arguments = stdout, stderr, function, *arguments
        self._process = _CONTEXT.Process(target=_run_with_output, args=arguments, daemon=True)
        with _POLLING:
            self._process.start()
        self.pid = self._process.pid

    def poll(self):
        with _POLLING:
            return self._process.exitcode

    def wait(self, timeout=None):
        if not multiprocessing.connection.wait([self._process.sentinel], timeout):
            raise subprocess.TimeoutExpired(self._process.name, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def run_command(arguments, env):
    """Runs `blackboard` in this process, as if it had been started so."""
    from blackboard.cli.main import main

    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["blackboard", *map(str, arguments)]
    main()


def can_fork(env):
    """False if a variable differs that Python or a library may have read in the fork server."""
    return _foreign_variables(env) == _server_variables


def start_server():
    """Call it before any test changes the environment."""
    multiprocessing.forkserver.ensure_running()
    _server_variables.update(_foreign_variables(os.environ))


def _foreign_variables(env):
    return {k: v for k, v in env.items() if not k.startswith(("BLACKBOARD_", "PYTEST_"))}
