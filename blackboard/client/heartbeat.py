"""Renews leases from a thread with its own connection, so that a handler may block."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal
from weakref import WeakKeyDictionary

import anyio
import anyio.to_thread

from blackboard.client.connection import Connection, open_connection
from blackboard.model.errors import BlackboardError
from blackboard.model.operations.tasks import Renew, Renewal

logger = logging.getLogger("blackboard.client")

_IDLE_TIMEOUT = 2.0


@dataclass(eq=False, slots=True)
class KeptLease:
    renewal: Renewal
    due: float
    is_lost: bool = False
    """The server has reported that the lease is no longer ours. It rejects our writes anyway."""


class Heartbeat:
    """The thread lives only while there are leases, and connects only when one is due."""

    def __init__(self, connection: Connection) -> None:
        self._target = connection.locator, connection.hello.board, connection.hello.name
        self._lock = threading.Lock()
        self._leases: set[KeptLease] = set()
        self._is_running = False
        self._sleeps_until = 0.0
        self._wake_early = threading.Event()

    @contextmanager
    def keep(
        self, kind: Literal["task", "worker", "run"], id: str, token: str, seconds: float
    ) -> Iterator[KeptLease]:
        """Renews the lease after each third of its length, until the block ends."""
        renewal = Renewal(kind=kind, id=id, token=token, seconds=seconds)
        kept = KeptLease(renewal, time.monotonic() + seconds / 3)
        with self._lock:
            self._leases.add(kept)
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._run, name="blackboard-heartbeat", daemon=True).start()
            elif kept.due < self._sleeps_until:
                self._wake_early.set()
        try:
            yield kept
        finally:
            with self._lock:
                self._leases.discard(kept)

    def _run(self) -> None:
        while self._next_due() is not None:
            try:
                if anyio.run(self._renew_until_idle):
                    return
            except BlackboardError as error:
                logger.debug("Leases cannot be renewed for now: %s", error)
                time.sleep(0.1)

    async def _renew_until_idle(self) -> bool:
        """Returns True, which ends the thread, once there are no leases."""
        async with open_connection(*self._target) as connection:
            while due := await anyio.to_thread.run_sync(self._next_due):
                batch_size = connection.welcome.limits.list_items
                for batch in (
                    due[start : start + batch_size] for start in range(0, len(due), batch_size)
                ):
                    began = time.monotonic()
                    held = await connection.call(Renew(leases=[kept.renewal for kept in batch]))
                    for kept, is_held in zip(batch, held, strict=True):
                        kept.due, kept.is_lost = began + kept.renewal.seconds / 3, not is_held
        return True

    def _next_due(self) -> list[KeptLease] | None:
        """Waits until leases are due. Returns None, which ends the thread, if there are none."""
        was_idle = False
        while True:
            with self._lock:
                self._wake_early.clear()
                now = time.monotonic()
                if not self._leases and was_idle:
                    self._is_running = False
                    return None
                was_idle = not self._leases
                soonest = min((kept.due for kept in self._leases), default=now + _IDLE_TIMEOUT)
                if soonest <= now:
                    # Include those that are nearly due, so that many leases cost few calls.
                    return [k for k in self._leases if k.due - k.renewal.seconds / 6 <= now]
                self._sleeps_until = min(soonest, now + _IDLE_TIMEOUT)
            self._wake_early.wait(self._sleeps_until - now)


_HEARTBEATS: WeakKeyDictionary[Connection, Heartbeat] = WeakKeyDictionary()


def heartbeat_of(connection: Connection) -> Heartbeat:
    if connection not in _HEARTBEATS:
        _HEARTBEATS[connection] = Heartbeat(connection)
    return _HEARTBEATS[connection]
