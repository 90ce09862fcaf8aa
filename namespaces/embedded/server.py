"""Supervises the embedded Redis for as long as the daemon needs it."""

import logging
import os
import subprocess
import threading
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
import anyio.to_thread
import redis

from blackboard.model.errors import SetupError, Unavailable
from namespaces.embedded import folder as data_folder
from namespaces.embedded import process as redis_process
from namespaces.embedded.program import Program, find_program

logger = logging.getLogger("blackboard.redis")


class EmbeddedRedis:
    """A running Redis. Get one from `embedded_redis`.

    A thread watches the process, so a restart does not wait for a busy event loop, and the
    caller's block is not inside a task group that would wrap its errors.
    """

    _process: subprocess.Popen[bytes]
    _socket: Path

    def __init__(self, folder: Path, program: Program) -> None:
        self.folder = folder
        self.program = program
        self._resources = ExitStack()
        self._stopping = threading.Event()
        self._process_lock = threading.Lock()
        self._rewrite_lock = anyio.Lock()
        self._rewrites_started = 0
        self._last_finished_rewrite = 0

    @property
    def url(self) -> str:
        """`unix://…`. It stays the same when Redis is restarted."""
        return f"unix://{self._socket}"

    @property
    def pid(self) -> int:
        """The id of the current Redis process."""
        return self._process.pid

    async def rewrite(self) -> None:
        """Returns once the files contain nothing that was erased before this call.

        Concurrent callers share a rewrite. Raises `Unavailable` if it fails.
        """
        started_before = self._rewrites_started
        async with self._rewrite_lock:
            if self._last_finished_rewrite <= started_before:
                self._rewrites_started += 1
                await anyio.to_thread.run_sync(self._rewrite, abandon_on_cancel=True)
                self._last_finished_rewrite = self._rewrites_started

    def _rewrite(self) -> None:
        cause = "the server is stopping"
        for _ in range(3):
            with self._process_lock:  # Waits for a restart to finish.
                if self._stopping.is_set():
                    break
            try:
                with redis_process.connect(self._socket) as client:
                    if _rewrite_once(client):
                        return
                cause = "Redis could not write them"
            except redis.RedisError as error:
                cause = str(error)
            self._stopping.wait(0.5)
        raise Unavailable(
            f"The files in {self.folder} were not rewritten, so erased data may still be on "
            f"disk: {cause}. Check the free space and redis.log there, then try again."
        )

    def _start(self) -> None:
        with self._process_lock:
            if self._stopping.is_set():
                return
            try:
                self._resources.enter_context(data_folder.locked(self.folder))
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
            # Back off if it keeps dying at once, for example on a full disk.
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


def _rewrite_once(client: redis.Redis) -> bool:
    # A rewrite in progress began before the erasure, and may be copying the erased data.
    run_id = _wait_for_rewrite(client)["run_id"]
    client.bgrewriteaof()
    after = _wait_for_rewrite(client)
    return bool(after["run_id"] == run_id and after["aof_last_bgrewrite_status"] == "ok")


def _wait_for_rewrite(client: redis.Redis) -> dict[str, Any]:
    while True:
        info: dict[str, Any] = client.info("server", "persistence")
        if not info["aof_rewrite_in_progress"] and not info["aof_rewrite_scheduled"]:
            return info
        time.sleep(0.01)
