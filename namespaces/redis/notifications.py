"""Waiting for a script's pub/sub notification that something has changed.

A notification is only a hint. A waiter reads Redis again when it gets one, and also after a while
without one, so a lost notification only causes a delay.
"""

import asyncio
import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import anyio
from redis.exceptions import RedisError

from namespaces.redis.keys import NOTIFICATIONS
from namespaces.redis.topology import Topology
from namespaces.redis.urls import Node

POLL_INTERVAL = 1.0


class Watch:
    """Remembers whether a notification came since it was created or last waited on."""

    def __init__(self) -> None:
        self._woken = asyncio.Event()
        self._notified = False

    def wake(self, *, notified: bool = True) -> None:
        self._notified |= notified
        self._woken.set()

    async def wait(self, seconds: float = POLL_INTERVAL) -> bool:
        """Waits for a notification, for `seconds` and at most a second. True if one came."""
        return await self.sleep(min(seconds, POLL_INTERVAL))

    async def sleep(self, seconds: float) -> bool:
        """Like `wait`, but uncapped: a lost notification delays the caller by all of `seconds`."""
        if not self._woken.is_set():
            timer = asyncio.get_running_loop().call_later(max(seconds, 0), self._woken.set)
            try:
                await self._woken.wait()
            finally:
                timer.cancel()
        self._woken.clear()
        notified, self._notified = self._notified, False
        return notified


class Notifications:
    def __init__(self, topology: Topology) -> None:
        self._topology = topology
        self._watches: dict[bytes, dict[Watch, None]] = {}
        self._subscriptions: dict[Node, anyio.CancelScope] = {}

    @contextmanager
    def watch(self, messages: Iterable[str]) -> Iterator[Watch]:
        """Enter this before reading, so that no change is missed between the read and the wait."""
        watch, wanted = Watch(), {message.encode() for message in messages}
        for message in wanted:
            self._watches.setdefault(message, {})[watch] = None
        try:
            yield watch
        finally:
            for message in wanted:
                del self._watches[message][watch]
                if not self._watches[message]:
                    del self._watches[message]

    async def listen(self) -> None:
        while True:
            if self._topology.primaries:
                # A cluster forwards every notification to every node, so any one will do.
                node = random.choice(self._topology.primaries)
                with anyio.CancelScope() as scope, suppress(RedisError, OSError):
                    self._subscriptions = {node: scope}
                    await self._listen_to(node)
            await anyio.sleep(0.1)

    def drop(self, node: Node) -> None:
        """Moves the subscription to another node, if it is on this one."""
        if node in self._subscriptions:
            self._subscriptions.pop(node).cancel()

    async def _listen_to(self, node: Node) -> None:
        connection = self._topology.connection(node)
        try:
            async for message in connection.subscribe(NOTIFICATIONS):
                # A new subscription may have missed anything, so it wakes every watch.
                for key in self._watches if message is None else (message,):
                    for watch in self._watches.get(key, ()):
                        watch.wake(notified=message is not None)
        finally:
            await connection.close()
