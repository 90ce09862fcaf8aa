"""Runs the command line as a user does: as a process."""

import json
import signal
import subprocess
import sys
import tempfile
from contextlib import AbstractContextManager
from pathlib import Path

from tests.forks import ForkedProcess, can_fork, run_command

PROGRAM = [sys.executable, "-m", "blackboard"]


class Shell(AbstractContextManager):
    def __init__(self, env):
        self.env = env
        self._started = []

    def run(self, *args, input="", **options):
        if not input and not options and can_fork(self.env):
            return self._run_forked(args)
        args = [*PROGRAM, *map(str, args)]
        return subprocess.run(
            args, input=input, capture_output=True, text=True, env=self.env, **options
        )

    def _run_forked(self, args):
        with tempfile.TemporaryDirectory() as folder:
            files = Path(folder, "stdout"), Path(folder, "stderr")
            process = ForkedProcess(*files, run_command, args, dict(self.env))
            try:
                status = process.wait()
            finally:
                process.kill()
            return subprocess.CompletedProcess(args, status, *(file.read_text() for file in files))

    def __call__(self, *args, **options):
        """Runs a command that must succeed, and returns its output."""
        result = self.run(*args, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def json(self, *args, **options):
        return [json.loads(line) for line in self(*args, "--json", **options).splitlines()]

    def error(self, *args, **options):
        result = self.run(*args, **options)
        assert result.returncode > 0
        assert result.stdout == ""
        assert "blackboard/cli" not in result.stderr, "a traceback of ours"
        return result.stderr

    def start(self, *args, **options):
        process = subprocess.Popen(
            [*PROGRAM, *map(str, args)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=self.env,
            # A suite started in the background ignores SIGINT, which its children inherit.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )
        self._started.append(process)
        return process

    def __exit__(self, *exception):
        for process in self._started:
            with process:
                process.terminate()
