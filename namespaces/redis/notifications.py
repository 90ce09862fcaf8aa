"""The one way to wait: for a script's notice that something changed.

A notice is only a hint. Whoever waits checks Redis again, and does so after a while anyway,
so a lost notice costs time and nothing else.
"""

import asyncio
import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import anyio
from redis.exceptions import RedisError

from namespaces.redis.keys import NOTIFICATIONS
from namespaces.redis.topology import Route
from namespaces.redis.urls import Node

LOOK_AGAIN_SECONDS = 1.0


class Watch:
    """Notices since it was made, or since the last wait."""

    def __init__(self) -> None:
        self._woken = asyncio.Event()
        self._noticed = False

    def wake(self, *, noticed: bool = True) -> None:
        self._noticed |= noticed
        self._woken.set()

    async def wait(self, seconds: float = LOOK_AGAIN_SECONDS) -> bool:
        """Returns at a notice, or after `seconds`, or after a second. True if a notice came."""
        return await self.sleep(min(seconds, LOOK_AGAIN_SECONDS))

    async def sleep(self, seconds: float) -> bool:
        """As `wait`, for one whom a lost notice may cost all of `seconds`."""
        if not self._woken.is_set():
            timer = asyncio.get_running_loop().call_later(max(seconds, 0), self._woken.set)
            try:
                await self._woken.wait()
            finally:
                timer.cancel()
        self._woken.clear()
        noticed, self._noticed = self._noticed, False
        return noticed


class Notifications:
    def __init__(self, route: Route) -> None:
        self._route = route
        self._watches: dict[bytes, dict[Watch, None]] = {}
        self._listening: dict[Node, anyio.CancelScope] = {}

    @contextmanager
    def watch(self, messages: Iterable[str]) -> Iterator[Watch]:
        """Start watching before you look, so that no change falls between look and wait."""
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
            if self._route.primaries:
                # A cluster passes every notice to every node, so any one will do.
                node = random.choice(self._route.primaries)
                with anyio.CancelScope() as scope, suppress(RedisError, OSError):
                    self._listening = {node: scope}
                    await self._listen_to(node)
            await anyio.sleep(0.1)

    def leave(self, node: Node) -> None:
        """Listens elsewhere, if it listens to this node."""
        if node in self._listening:
            self._listening.pop(node).cancel()

    async def _listen_to(self, node: Node) -> None:
        lane = self._route.lane(node)
        try:
            async for message in lane.listen(NOTIFICATIONS):
                # Having just subscribed, we cannot know what we missed.
                for woken in self._watches if message is None else (message,):
                    for watch in self._watches.get(woken, ()):
                        watch.wake(noticed=message is not None)
        finally:
            await lane.close()
