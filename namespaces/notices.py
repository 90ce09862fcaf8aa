"""The one way to wait: for a script's notice that something changed.

A notice is only a hint. Whoever waits checks Redis again, and does so once a second anyway,
so a lost notice costs time and nothing else.
"""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import anyio
from redis.exceptions import RedisError

from namespaces.keys import NOTICES
from namespaces.routes import Lane

LOOK_AGAIN_SECONDS = 1.0


class Watch:
    """Notices since it was made, or since the last `wait`."""

    def __init__(self) -> None:
        self._noticed = asyncio.Event()

    def wake(self) -> None:
        self._noticed.set()

    async def wait(self, seconds: float = LOOK_AGAIN_SECONDS) -> None:
        """Returns at a notice, or after `seconds`, or after a second."""
        if not self._noticed.is_set():
            timer = asyncio.get_running_loop().call_later(
                min(seconds, LOOK_AGAIN_SECONDS), self._noticed.set
            )
            try:
                await self._noticed.wait()
            finally:
                timer.cancel()
        self._noticed.clear()


class Notices:
    def __init__(self, lane: Lane) -> None:
        self._lane = lane
        self._watches: dict[bytes, dict[Watch, None]] = {}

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
            try:
                async for message in self._lane.listen(NOTICES):
                    # Having just subscribed, we cannot know what we missed.
                    for woken in self._watches if message is None else (message,):
                        for watch in self._watches.get(woken, ()):
                            watch.wake()
            except (RedisError, OSError):
                await anyio.sleep(0.2)
            finally:
                with anyio.CancelScope(shield=True):
                    await self._lane.close()
