"""Runs the command line as a user does: as a process."""

import json
import select
import signal
import subprocess
import sys
from contextlib import AbstractContextManager

from tests.forks import can_fork, run_forked

PROGRAM = [sys.executable, "-m", "blackboard"]


class Shell(AbstractContextManager):
    def __init__(self, env):
        self.env = env
        self._started = []

    def run(self, *args, input="", **options):
        if len(input.encode()) < select.PIPE_BUF and not options and can_fork(self.env):
            return run_forked(args, self.env, input)
        args = [*PROGRAM, *map(str, args)]
        return subprocess.run(
            args, input=input, capture_output=True, text=True, env=self.env, **options
        )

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
