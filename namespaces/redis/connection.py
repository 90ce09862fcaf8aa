"""A connection to one Redis node, used for one round trip at a time."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from typing import Any, cast

import anyio
from hiredis import pack_command
from redis.asyncio.connection import AbstractConnection
from redis.exceptions import ReadOnlyError, RedisError, ResponseError

Argument = str | bytes | int | float
Command = Sequence[Argument]

MAX_IDLE_SECONDS = 0.5
"""A connection is checked before use after this long. Redis's shortest `timeout` is a second."""
_PING_TIMEOUT = 2


class NodeConnection:
    def __init__(self, connection: AbstractConnection, *, primary_only: bool = False) -> None:
        """`primary_only` rejects a replica, which would answer reads with stale data."""
        self._connection = connection
        self._primary_only = primary_only
        self.is_stale = False
        """If set, the next round trip opens a new connection."""
        self._used_at = 0.0

    async def execute(self, commands: Sequence[Command]) -> list[Any]:
        """Sends the commands in one round trip, and never retries. Error replies are returned."""
        if self.is_stale or await self._was_closed_while_idle():
            self.is_stale = False
            await self.close()
        # Sentinel closes a node's connections when it changes its role, so one check is enough.
        if self._primary_only and not self._connection.is_connected:
            (hello,) = await self._execute([("HELLO",)])
            if isinstance(hello, list) and hello[hello.index(b"role") + 1] != b"master":
                raise ReadOnlyError("the node that was the primary is a replica now")
        return await self._execute(commands)

    async def _was_closed_while_idle(self) -> bool:
        """Finds out with a PING, since a write that meets a closed connection cannot be resent."""
        if not self._connection.is_connected or time.monotonic() - self._used_at < MAX_IDLE_SECONDS:
            return False
        try:
            # A firewall may have dropped the connection without telling either end.
            async with asyncio.timeout(_PING_TIMEOUT):
                await self._execute([("PING",)])
        except (RedisError, OSError):
            return True
        return False

    async def _execute(self, commands: Sequence[Command]) -> list[Any]:
        connection = self._connection
        await connection.send_packed_command(b"".join(map(_pack, commands)), check_health=False)
        replies: list[Any] = []
        for _ in commands:
            try:
                replies.append(await connection.read_response())
            except ResponseError as error:
                replies.append(error)
        self._used_at = time.monotonic()
        return replies

    async def subscribe(self, channel: str) -> AsyncIterator[bytes | None]:
        """Yields None once subscribed, then each message."""
        (reply,) = await self.execute([("SUBSCRIBE", channel)])
        if isinstance(reply, ResponseError):
            raise reply
        yield None
        while True:
            _kind, _channel, message = await self._connection.read_response()
            yield message

    async def close(self) -> None:
        """Disconnects. The next use reconnects."""
        with anyio.CancelScope(shield=True):
            await self._connection.disconnect(nowait=True)


def first_key(command: Command) -> str | None:
    """All our keys have the same prefix, and a command's first is among its first 3 arguments."""
    return next((w for w in command[1:4] if isinstance(w, str) and w.startswith("bb:{")), None)


def _pack(command: Command) -> bytes:
    # The type stub of hiredis only allows a tuple of one item.
    packed: bytes = pack_command(cast(Any, tuple(command)))
    return packed
