"""Supervises the embedded Redis for as long as the daemon needs it."""

import logging
import os
import subprocess
import threading
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import anyio
import anyio.to_thread

from blackboard.model.errors import SetupError
from namespaces.embedded import folder as data_folder
from namespaces.embedded import process as redis_process
from namespaces.embedded.disk import DiskGuard
from namespaces.embedded.program import Program, find_program

logger = logging.getLogger("blackboard.redis")


class EmbeddedRedis:
    """A running Redis. Get one from `embedded_redis`.

    A thread watches the process, so a restart does not wait for a busy event loop, and the
    caller's block is not inside a task group that would wrap its errors.
    """

    _process: subprocess.Popen[bytes]
    _socket: Path
    disk: DiskGuard

    def __init__(self, folder: Path, program: Program) -> None:
        self.folder = folder
        self.program = program
        self._resources = ExitStack()
        self._stopping = threading.Event()
        self._process_lock = threading.Lock()

    @property
    def url(self) -> str:
        """`unix://…`. It stays the same when Redis is restarted."""
        return f"unix://{self._socket}"

    @property
    def pid(self) -> int:
        """The id of the current Redis process."""
        return self._process.pid

    def _start(self) -> None:
        with self._process_lock:
            if self._stopping.is_set():
                return
            try:
                self._resources.enter_context(data_folder.locked(self.folder))
                self.disk = DiskGuard(self.folder)
                self.disk.release_reserve()  # A killed daemon leaves it behind.
                self._resources.callback(self.disk.release_reserve)
                data_folder.check_compatible(self.folder, self.program)
                self._socket = self._resources.enter_context(data_folder.socket_path(self.folder))
                self._launch()
                self._resources.callback(self._stop_process)
                data_folder.record_writer(self.folder, self.program)
            except OSError as error:
                raise SetupError(
                    f"Redis could not be started in {self.folder}: {error}. "
                    "Check the folder's owner and free space, or choose another with --data."
                ) from error
        threading.Thread(target=self._supervise, name="embedded-redis", daemon=True).start()

    def _launch(self) -> None:
        self._process = redis_process.start(self.program, self.folder, self._socket, self._stopping)

    def _supervise(self) -> None:
        delay = 0.0
        while not self._stopping.is_set():
            started = time.monotonic()
            try:
                status = self._process.wait(3600)
            except subprocess.TimeoutExpired:
                data_folder.touch_socket_link(self._socket)
                continue
            if self._stopping.is_set():
                return
            logger.warning("Redis ended with status %s. Starting it again.", status)
            redis_process.kill_rewrite_child(self._process)
            if cause := redis_process.write_failure(self.folder, status):
                self.disk.on_write_failure(cause)
            # Back off if it keeps dying at once.
            delay = _next_delay(delay) if time.monotonic() - started < 1 else 0.0
            while not self._stopping.wait(delay) and not self._restart():
                delay = _next_delay(delay)

    def _restart(self) -> bool:
        with self._process_lock:
            try:
                if not self._stopping.is_set():
                    self._launch()
            except (SetupError, OSError) as error:
                logger.error("%s", error)
                return False
            return True

    def _stop_process(self) -> None:
        redis_process.stop(self._process)
        (self.folder / "redis.pid").unlink(missing_ok=True)

    def _stop(self) -> None:
        self._stopping.set()
        with self._process_lock:
            self._resources.close()


@asynccontextmanager
async def embedded_redis(folder: str | os.PathLike[str]) -> AsyncIterator[EmbeddedRedis]:
    """Runs a durable, private Redis on `folder`, and restarts it if it dies.

    Raises `SetupError` if no Redis is available, or the folder is in use or cannot be opened.
    """
    program = await anyio.to_thread.run_sync(find_program, abandon_on_cancel=True)
    server = EmbeddedRedis(Path(await anyio.Path(folder).resolve()), program)
    try:
        await anyio.to_thread.run_sync(server._start, abandon_on_cancel=True)
        yield server
    finally:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(server._stop)


def _next_delay(delay: float) -> float:
    return min(5.0, 2 * delay + 0.02)
