"""Renews leases from another thread, over connections of its own, so that a handler may block."""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from contextvars import Context
from dataclasses import dataclass
from typing import Any, Literal
from weakref import WeakKeyDictionary

import anyio

from blackboard.client.connection import Connection, open_connection
from blackboard.model.errors import BlackboardError
from blackboard.model.operations.tasks import Renew, Renewal

logger = logging.getLogger("blackboard.client")

_IDLE_TIMEOUT = 2.0
_RETRY_DELAY = 0.1


@dataclass(eq=False, slots=True)
class KeptLease:
    renewal: Renewal
    due: float
    is_lost: bool = False
    """The server has reported that the lease is no longer ours. It rejects our writes anyway."""


class _SharedThread:
    """One event loop for all of a process's heartbeats. It ends with the last of them."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._jobs = 0
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, job: Callable[[], Coroutine[Any, Any, None]]) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                loop = asyncio.new_event_loop()
                threading.Thread(
                    target=self._run, args=[loop], name="blackboard-heartbeat", daemon=True
                ).start()
                self._loop = loop
            self._jobs += 1
            # The caller's context would tell anyio that this loop is the caller's.
            self._loop.call_soon_threadsafe(self._create_task, job, context=Context())
            return self._loop

    def _run(self, loop: asyncio.AbstractEventLoop) -> None:
        try:
            loop.run_forever()
        finally:
            loop.close()

    def _create_task(self, job: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self._tasks.add(task := asyncio.create_task(job()))
        task.add_done_callback(self._on_done)

    def _on_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        with self._lock:
            self._jobs -= 1
            if not self._jobs:
                self._loop = None
                task.get_loop().stop()


_THREAD = _SharedThread()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_THREAD.reset)


class Heartbeat:
    """Renews one connection's leases. It runs only while there are any, and connects when due."""

    def __init__(self, connection: Connection) -> None:
        self._target = connection.locator, connection.hello.board, connection.hello.name
        self._lock = threading.Lock()
        self._leases: set[KeptLease] = set()
        self._loop: asyncio.AbstractEventLoop | None = None
        """Set while it runs."""
        self._sleeps_until = 0.0
        self._sleep: anyio.CancelScope | None = None
        self._has_logged_failure = False

    @contextmanager
    def keep(
        self, kind: Literal["task", "worker", "run"], id: str, token: str, seconds: float
    ) -> Iterator[KeptLease]:
        """Renews the lease after each third of its length, until the block ends."""
        renewal = Renewal(kind=kind, id=id, token=token, seconds=seconds)
        kept = KeptLease(renewal, time.monotonic() + seconds / 3)
        with self._lock:
            if self._loop is None:
                self._loop = _THREAD.start(self._run)
            elif self._sleep is not None and kept.due < self._sleeps_until:
                self._loop.call_soon_threadsafe(self._sleep.cancel, context=Context())
            self._leases.add(kept)
        try:
            yield kept
        finally:
            with self._lock:
                self._leases.discard(kept)

    async def _run(self) -> None:
        has_ended = False
        while not has_ended and await self._next_due():
            try:
                async with open_connection(*self._target) as connection:
                    while due := await self._next_due():
                        await self._renew(connection, due)
                    has_ended = True
            except Exception as error:
                self._log_failure(error)
                await anyio.sleep(_RETRY_DELAY)

    def _log_failure(self, error: Exception) -> None:
        if isinstance(error, BlackboardError) or self._has_logged_failure:
            logger.debug("Leases cannot be renewed for now: %s", error)
        else:
            logger.warning("Renewing leases failed, and is being tried again", exc_info=error)
            self._has_logged_failure = True

    async def _renew(self, connection: Connection, due: list[KeptLease]) -> None:
        batch_size = connection.welcome.limits.list_items
        for start in range(0, len(due), batch_size):
            batch, began = due[start : start + batch_size], time.monotonic()
            held = await connection.call(Renew(leases=[kept.renewal for kept in batch]))
            for kept, is_held in zip(batch, held, strict=True):
                kept.due, kept.is_lost = began + kept.renewal.seconds / 3, not is_held
        self._has_logged_failure = False

    async def _next_due(self) -> list[KeptLease]:
        """Waits until leases are due. Returns none, which ends the heartbeat, if there are none."""
        was_idle = False
        while True:
            with self._lock:
                now, self._sleep = time.monotonic(), None
                if not self._leases and was_idle:
                    self._loop = None
                    return []
                was_idle = not self._leases
                soonest = min((kept.due for kept in self._leases), default=now + _IDLE_TIMEOUT)
                if soonest <= now:
                    # Include those that are nearly due, so that many leases cost few calls.
                    return [k for k in self._leases if k.due - k.renewal.seconds / 6 <= now]
                self._sleeps_until = min(soonest, now + _IDLE_TIMEOUT)
                sleep = self._sleep = anyio.CancelScope()
            with sleep:
                await anyio.sleep(self._sleeps_until - now)


_HEARTBEATS: WeakKeyDictionary[Connection, Heartbeat] = WeakKeyDictionary()


def heartbeat_of(connection: Connection) -> Heartbeat:
    if connection not in _HEARTBEATS:
        _HEARTBEATS[connection] = Heartbeat(connection)
    return _HEARTBEATS[connection]
