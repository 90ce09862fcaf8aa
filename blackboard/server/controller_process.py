"""Runs a daemon's controller in a second process, so that the daemon can use two cores.

The process is forked before the event loop starts, and so shares the code that was loaded. It ends
when its socket closes, also if the daemon is killed.
"""

import asyncio
import logging
import os
import pickle
import signal
import socket
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn

import anyio
from pydantic_core import from_json, to_json

from blackboard.model.scopes import background
from blackboard.model.settings import RedisSettings, Settings
from blackboard.server import runtime
from blackboard.server.jobs import BackgroundJobs
from controller import tracing
from controller.supervisor import ControllerStatus, Supervisor
from namespaces.embedded.disk import DiskGuard
from namespaces.redis import durability
from namespaces.redis.client import open_redis

logger = logging.getLogger("blackboard.daemon")

_STATUS_TIMEOUT = 2
_SHUTDOWN_TIMEOUT = 5


class ControllerOptions(NamedTuple):
    redis_url: str
    redis_settings: RedisSettings
    settings: Settings
    embedded_in: Path | None
    """The data folder, if Redis is the embedded one."""


class ControllerProcess:
    """The daemon's end. It sends the options, and then an empty line for each status it wants."""

    def __init__(self, pid: int, connection: socket.socket) -> None:
        self.pid = pid
        self._socket = connection
        self._writer: asyncio.StreamWriter | None = None
        self._status = ControllerStatus()
        self._answered = anyio.Event()

    @classmethod
    def fork(cls) -> "ControllerProcess | None":
        """None where a second process would not help, or where forking is not safe."""
        if sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2:
            return None
        ours, theirs = socket.socketpair()
        if (pid := os.fork()) == 0:
            ours.close()
            _main(theirs)
        theirs.close()
        return cls(pid, ours)

    async def start(self, options: ControllerOptions) -> None:
        self._reader, self._writer = await asyncio.open_unix_connection(sock=self._socket)
        self._writer.write(pickle.dumps(options).hex().encode() + b"\n")

    async def wait(self) -> None:
        """Returns if the process ends by itself."""
        with suppress(OSError):
            while line := await self._reader.readline():
                self._status = ControllerStatus(*from_json(line))
                self._answered.set()
        await self.stop()

    async def status(self) -> ControllerStatus:
        """The last one, if the process does not answer in time."""
        if self._writer is not None and not self._writer.is_closing():
            if self._answered.is_set():
                self._answered = anyio.Event()
            self._writer.write(b"\n")
            with anyio.move_on_after(_STATUS_TIMEOUT):
                await self._answered.wait()
        return self._status

    async def stop(self) -> None:
        (self._writer or self._socket).close()
        deadline = anyio.current_time() + _SHUTDOWN_TIMEOUT
        with anyio.CancelScope(shield=True), suppress(ChildProcessError):
            while not os.waitpid(self.pid, os.WNOHANG)[0]:  # noqa: ASYNC222
                if anyio.current_time() > deadline:
                    os.kill(self.pid, signal.SIGKILL)
                await anyio.sleep(0.005)


class LocalController:
    """The daemon's controller: in its own process while there is one, and otherwise in this one."""

    def __init__(
        self, supervisor: Supervisor, process: ControllerProcess | None, jobs: BackgroundJobs
    ) -> None:
        self._supervisor = supervisor
        self._process = process
        jobs.keep_running("The controller", self._run)

    @property
    def pid(self) -> int | None:
        """That of its own process."""
        return self._process.pid if self._process else None

    async def status(self) -> ControllerStatus:
        return await self._process.status() if self._process else self._supervisor.status()

    async def _run(self) -> None:
        if self._process is not None:
            await self._process.wait()
            self._process = None
            # Forking is no longer safe, now that there are threads.
            logger.error("The controller's process has ended. It goes on in the daemon's own.")
        await self._supervisor.run()


def _main(connection: socket.socket) -> NoReturn:
    # A terminal or a service manager signals the whole group. The daemon stops this in its turn.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    try:
        runtime.run(_control, connection)
    except BaseException:
        logger.exception("The controller's process failed")
    os._exit(0)


async def _control(connection: socket.socket) -> None:
    reader, writer = await asyncio.open_unix_connection(sock=connection, limit=sys.maxsize)
    if not (line := await reader.readline()):
        return
    options: ControllerOptions = pickle.loads(bytes.fromhex(line.decode()))
    runtime.collect_garbage_seldom()
    with tracing.exporting(options.settings.tracing) as trace, suppress(ConnectionError):
        async with (
            open_redis(options.redis_url, options.redis_settings) as redis,
            background() as tasks,
        ):
            if options.embedded_in is None:
                tasks.start_soon(partial(durability.enforce, redis, logs=False))
            else:
                redis.refuse_write = DiskGuard(options.embedded_in).refusal
            supervisor = Supervisor(redis, options.settings, alone=bool(options.embedded_in))
            supervisor.stats.on_commit = trace
            tasks.start_soon(supervisor.run)
            while await reader.readline():
                writer.write(to_json(supervisor.status()) + b"\n")
