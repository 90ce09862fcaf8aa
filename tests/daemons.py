"""Real daemons, as processes, for tests."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import anyio
import redis

from blackboard import connect
from namespaces.embedded.folder import socket_path
from tests.forks import ForkedProcess, can_fork, run_command


class Daemon:
    """`blackboard serve` on its own data folder. It keeps its port when it is started again."""

    def __init__(self, folder, *arguments, config=None, env=None, forked=False):
        self.folder = Path(folder)
        self.arguments = [str(argument) for argument in arguments]
        self.extra_env = env or {}
        self.port = 0
        self._is_forked = forked
        self._links = ExitStack()
        self.process = None
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log = self.folder.with_suffix(".log")
        if config is not None:
            file = self.folder.with_suffix(".toml")
            file.write_text(config)
            self.arguments += ["--config", str(file)]

    def start(self):
        address = self.folder / "address"
        address.unlink(missing_ok=True)
        arguments = ["serve", "--data", str(self.folder), "--port", str(self.port), *self.arguments]
        env = os.environ | self.extra_env
        with self.log.open("ab") as log:
            if self._is_forked and can_fork(env):
                self.process = ForkedProcess(self.log, self.log, run_command, arguments, env)
            else:
                command = [sys.executable, "-m", "blackboard", *arguments]
                self.process = subprocess.Popen(command, stdout=log, stderr=log, env=env)
        while not address.exists():
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.01)
        self.url = address.read_text().strip()
        self.port = int(self.url.rpartition(":")[2])
        return self

    @property
    def token(self):
        return (self.folder / "admin.token").read_text().strip()

    @property
    def env(self):
        """The environment in which a child process finds this daemon."""
        return {**os.environ, "BLACKBOARD_URL": self.url, "BLACKBOARD_TOKEN": self.token}

    def connect(self, board, name=None, token=None):
        return connect(board, name=name, url=self.url, token=token or self.token)

    @property
    def redis_pid(self):
        return int((self.folder / "redis.pid").read_text())

    @cached_property
    def redis_url(self):
        return f"unix://{self._links.enter_context(socket_path(self.folder))}"

    def redis(self):
        return redis.Redis.from_url(self.redis_url)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def kill_redis(self):
        os.kill(self.redis_pid, signal.SIGKILL)

    async def restart(self):
        """Kills it with SIGKILL and starts it again."""
        self.kill()
        await anyio.to_thread.run_sync(self.start)

    def stop(self):
        """Stops it, and the Redis that a killed one left behind. Returns the exit status."""
        if self.process.poll() == -signal.SIGKILL and "--redis" not in self.arguments:
            self.port = 0
            self.start()
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        self._links.close()
        return self.process.wait(60)
