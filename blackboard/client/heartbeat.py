"""Keeps leases alive from a thread with its own connection, so that a handler may block."""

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

_IDLE_SECONDS = 2.0


@dataclass(eq=False, slots=True)
class Kept:
    renewal: Renewal
    due: float
    is_lost: bool = False
    """The server has said that the lease is no longer ours. Its writes are refused anyway."""


class Heartbeat:
    """The thread lives only while there are leases, and connects only when one is due."""

    def __init__(self, connection: Connection) -> None:
        self._target = connection.locator, connection.hello.board, connection.hello.name
        self._lock = threading.Lock()
        self._kept: set[Kept] = set()
        self._is_beating = False
        self._sleeps_until = 0.0
        self._sooner = threading.Event()

    @contextmanager
    def keep(
        self, kind: Literal["task", "worker", "run"], id: str, token: str, seconds: float
    ) -> Iterator[Kept]:
        """Renews the lease, three times in its length, until the block ends."""
        renewal = Renewal(kind=kind, id=id, token=token, seconds=seconds)
        kept = Kept(renewal, time.monotonic() + seconds / 3)
        with self._lock:
            self._kept.add(kept)
            if not self._is_beating:
                self._is_beating = True
                threading.Thread(target=self._run, name="blackboard-heartbeat", daemon=True).start()
            elif kept.due < self._sleeps_until:
                self._sooner.set()
        try:
            yield kept
        finally:
            with self._lock:
                self._kept.discard(kept)

    def _run(self) -> None:
        while self._next_due() is not None:
            try:
                if anyio.run(self._beat):
                    return
            except BlackboardError as error:
                logger.debug("Leases cannot be renewed for now: %s", error)
                time.sleep(0.1)

    async def _beat(self) -> bool:
        """True once the thread is to end."""
        async with open_connection(*self._target) as connection:
            while due := await anyio.to_thread.run_sync(self._next_due):
                most = connection.welcome.limits.list_items
                for some in (due[at : at + most] for at in range(0, len(due), most)):
                    began = time.monotonic()
                    held = await connection.call(Renew(leases=[kept.renewal for kept in some]))
                    for kept, is_held in zip(some, held, strict=True):
                        kept.due, kept.is_lost = began + kept.renewal.seconds / 3, not is_held
        return True

    def _next_due(self) -> list[Kept] | None:
        """Waits for leases to be due. None, and the thread is to end, when there are none."""
        was_idle = False
        while True:
            with self._lock:
                self._sooner.clear()
                now = time.monotonic()
                if not self._kept and was_idle:
                    self._is_beating = False
                    return None
                was_idle = not self._kept
                soonest = min((kept.due for kept in self._kept), default=now + _IDLE_SECONDS)
                if soonest <= now:
                    # Those that are nearly due go along, so that many leases cost few calls.
                    return [k for k in self._kept if k.due - k.renewal.seconds / 6 <= now]
                self._sleeps_until = min(soonest, now + _IDLE_SECONDS)
            self._sooner.wait(self._sleeps_until - now)


_HEARTBEATS: WeakKeyDictionary[Connection, Heartbeat] = WeakKeyDictionary()


def heartbeat_of(connection: Connection) -> Heartbeat:
    if connection not in _HEARTBEATS:
        _HEARTBEATS[connection] = Heartbeat(connection)
    return _HEARTBEATS[connection]
