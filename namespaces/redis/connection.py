"""One connection to one Redis node, used for one exchange at a time."""

from collections.abc import AsyncIterator, Sequence
from typing import Any, cast

import anyio
from hiredis import pack_command
from redis.asyncio.connection import AbstractConnection
from redis.exceptions import ReadOnlyError, ResponseError

Argument = str | bytes | int | float
Command = Sequence[Argument]


class NodeConnection:
    def __init__(self, connection: AbstractConnection, *, primary_only: bool = False) -> None:
        """`primary_only` refuses a replica, which would answer reads from an older state."""
        self._connection = connection
        self._primary_only = primary_only

    async def exchange(self, commands: Sequence[Command]) -> list[Any]:
        """Sends the commands in one round trip, and never twice. An error reply is a result."""
        # Sentinel cuts a node's connections when it changes its role, so once is enough.
        if self._primary_only and not self._connection.is_connected:
            (hello,) = await self._exchange([("HELLO",)])
            if isinstance(hello, list) and hello[hello.index(b"role") + 1] != b"master":
                raise ReadOnlyError("the node that was the primary is a replica now")
        return await self._exchange(commands)

    async def _exchange(self, commands: Sequence[Command]) -> list[Any]:
        connection = self._connection
        await connection.send_packed_command(b"".join(map(_pack, commands)), check_health=False)
        replies: list[Any] = []
        for _ in commands:
            try:
                replies.append(await connection.read_response())
            except ResponseError as error:
                replies.append(error)
        return replies

    async def ask(self, *command: Argument) -> Any:
        """Sends one command, and raises its error reply."""
        (reply,) = await self.exchange([command])
        if isinstance(reply, ResponseError):
            raise reply
        return reply

    async def listen(self, channel: str) -> AsyncIterator[bytes | None]:
        """Subscribes. Gives None once subscribed, then each message."""
        await self.ask("SUBSCRIBE", channel)
        yield None
        while True:
            yield (await self._connection.read_response())[2]

    async def close(self) -> None:
        """Drops the connection. The next use opens a new one."""
        with anyio.CancelScope(shield=True):
            await self._connection.disconnect(nowait=True)


def _pack(command: Command) -> bytes:
    # The stub of hiredis allows a tuple of one item only.
    packed: bytes = pack_command(cast(Any, tuple(command)))
    return packed
