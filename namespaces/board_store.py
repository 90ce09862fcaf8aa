"""Access to one board's keys in Redis. The functions in `stores/` take a `BoardStore`."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from namespaces.redis.client import RedisClient
from namespaces.redis.connection import Argument
from namespaces.redis.errors import NoBoard
from namespaces.redis.keys import BOARDS, NOTIFICATIONS, board_prefix
from namespaces.redis.notifications import Watch
from namespaces.redis.scripts import Script, board_keys
from namespaces.stores.replies import pairs

T = TypeVar("T")

PAGE_BYTES = 1024 * 1024
"""A read stops adding records once it has this many bytes."""

_CREATE = Script("boards/create")


class BoardStore:
    def __init__(self, redis: RedisClient, name: str) -> None:
        self.redis = redis
        self.name = name
        self._prefix = board_prefix(name)
        self._keys: dict[Script, list[str]] = {}

    def snapshot(self) -> "BoardStore":
        """The copy that a restore fills. Any read-only script works on it."""
        snapshot = BoardStore(self.redis, self.name)
        snapshot._prefix += "snapshot:"
        return snapshot

    def key(self, name: str) -> str:
        if name not in board_keys():
            raise KeyError(
                f"no Lua file declares the key {name}, so deleting a board would miss it"
            )
        return self._prefix + name

    async def run(
        self,
        script: Script,
        *arguments: Argument,
        extra_keys: Sequence[str] = (),
        other_keys: Sequence[str] = (),
    ) -> Any:
        """Runs a script on this board. The first write creates the board.

        After its declared keys the script gets `extra_keys`, which name keys of this board, and
        then `other_keys`, which are full Redis keys.
        """
        keys = [*self._keys_of(script), *map(self.key, extra_keys), *other_keys]
        while True:
            try:
                return await self.redis.run(script, keys, arguments)
            except NoBoard:
                await self.create()

    def _keys_of(self, script: Script) -> list[str]:
        if script not in self._keys:
            self._keys[script] = [self._prefix + name for name in script.keys]
        return self._keys[script]

    async def read(self, command: str, key: str, *arguments: Argument) -> Any:
        """Runs a read command on one key, such as `read("HGET", "topics", id)`."""
        return await self.redis.call(command, self.key(key), *arguments)

    async def scan(
        self, command: str, key: str, match: str = "*", count: int = 500
    ) -> AsyncIterator[dict[bytes, bytes]]:
        """Yields the pages of an HSCAN or ZSCAN. A member may appear twice."""
        cursor = None
        while cursor != b"0":
            cursor, flat = await self.read(
                command, key, cursor or 0, "MATCH", match, "COUNT", count
            )
            yield dict(pairs(flat))

    async def create(self) -> None:
        # The list of boards is in another slot. Adding the name before and after covers both a
        # crash in between and a concurrent deletion that removes the name.
        await self.redis.call("ZADD", BOARDS, 0, self.name)
        await self.run(_CREATE)
        await self.redis.call("ZADD", BOARDS, 0, self.name)
        await self.redis.call("PUBLISH", NOTIFICATIONS, BOARDS)

    def watch(self, *signals: str) -> AbstractContextManager[Watch]:
        """Watches for what scripts pass to `notify`."""
        return self.redis.notifications.watch(f"{self._prefix}meta {signal}" for signal in signals)

    async def until(
        self, check: Callable[[], Awaitable[T | None]], *signals: str, timeout: float
    ) -> T | None:
        """Calls `check` now and at each signal, until it returns a value or `timeout` passes."""
        deadline = time.monotonic() + timeout
        with self.watch(*signals) as watch:
            while (found := await check()) is None and (left := deadline - time.monotonic()) > 0:
                await watch.wait(left)
            return found
