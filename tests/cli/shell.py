"""Runs the command line as a user does: as a process."""

import json
import signal
import subprocess
import sys
from contextlib import AbstractContextManager

PROGRAM = [sys.executable, "-m", "blackboard"]


class Shell(AbstractContextManager):
    def __init__(self, env):
        self.env = env
        self._started = []

    def run(self, *words, input="", **options):
        words = [*PROGRAM, *map(str, words)]
        return subprocess.run(
            words, input=input, capture_output=True, text=True, env=self.env, **options
        )

    def __call__(self, *words, **options):
        """What a command that must succeed prints."""
        result = self.run(*words, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def json(self, *words, **options):
        return [json.loads(line) for line in self(*words, "--json", **options).splitlines()]

    def refusal(self, *words, **options):
        result = self.run(*words, **options)
        assert result.returncode > 0
        assert result.stdout == ""
        assert "blackboard/cli" not in result.stderr, "a traceback of ours"
        return result.stderr

    def start(self, *words, **options):
        process = subprocess.Popen(
            [*PROGRAM, *map(str, words)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=self.env,
            # A suite started in the background would pass on its deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )
        self._started.append(process)
        return process

    def __exit__(self, *exception):
        for process in self._started:
            with process:
                process.terminate()
