"""Starts processes from a fork server, since imports would take a third of the tests' time."""

import multiprocessing
import multiprocessing.connection
import multiprocessing.forkserver
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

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


def run_command(arguments, env, input="", cwd=None):
    """Runs `blackboard` in this process, as if it had been started so."""
    from blackboard.cli.main import main

    if input:
        read, write = os.pipe()
        with os.fdopen(write, "w") as pipe:
            pipe.write(input)
        os.dup2(read, 0)
        sys.stdin = os.fdopen(0, closefd=False)
    if cwd:
        os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["blackboard", *map(str, arguments)]
    main()


def run_forked(arguments, env, input="", cwd=None):
    """As `subprocess.run` of `blackboard`, with its output as text. `input` must fit in a pipe."""
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "stdout"), Path(folder, "stderr")
        process = ForkedProcess(*files, run_command, arguments, dict(env), input, cwd)
        try:
            status = process.wait()
        finally:
            process.kill()
        return subprocess.CompletedProcess(arguments, status, *(file.read_text() for file in files))


def can_fork(env):
    """False if a variable differs that Python or a library may have read in the fork server."""
    return _foreign_variables(env) == _server_variables


def start_server():
    """Call it before any test changes the environment."""
    multiprocessing.forkserver.ensure_running()
    _server_variables.update(_foreign_variables(os.environ))


def _foreign_variables(env):
    return {k: v for k, v in env.items() if not k.startswith(("BLACKBOARD_", "PYTEST_"))}
