"""How commands reach Redis, by the kind of URL."""

from collections.abc import AsyncIterator, Sequence
from typing import Any, Protocol, cast

from hiredis import pack_command
from redis.asyncio import ConnectionPool
from redis.asyncio.connection import AbstractConnection
from redis.exceptions import ResponseError

from blackboard.model.errors import SetupError

Argument = str | bytes | int | float
Command = Sequence[Argument]


class Lane(Protocol):
    """One way to Redis, used for one exchange at a time."""

    async def exchange(self, commands: list[Command]) -> list[Any]:
        """Sends the commands in one round trip, and never twice. An error reply is a result."""

    def listen(self, channel: str) -> AsyncIterator[bytes | None]:
        """Subscribes. Gives None once subscribed, then each message."""

    async def close(self) -> None:
        """Drops its connections. The next use opens new ones."""


class Route(Protocol):
    def lane(self) -> Lane: ...


class _DirectLane:
    def __init__(self, connection: AbstractConnection) -> None:
        self._connection = connection

    async def exchange(self, commands: list[Command]) -> list[Any]:
        connection = self._connection
        await connection.send_packed_command(b"".join(map(_pack, commands)), check_health=False)
        replies: list[Any] = []
        for _ in commands:
            try:
                replies.append(await connection.read_response())
            except ResponseError as error:
                replies.append(error)
        return replies

    async def listen(self, channel: str) -> AsyncIterator[bytes | None]:
        (reply,) = await self.exchange([("SUBSCRIBE", channel)])
        if isinstance(reply, ResponseError):
            raise reply
        yield None
        while True:
            yield (await self._connection.read_response())[2]

    async def close(self) -> None:
        await self._connection.disconnect(nowait=True)


class _Direct:
    """One Redis, by TCP, TLS or a Unix socket."""

    def __init__(self, url: str) -> None:
        self._pool = ConnectionPool.from_url(
            url, protocol=2, socket_timeout=None, socket_connect_timeout=5
        )

    def lane(self) -> Lane:
        return _DirectLane(self._pool.make_connection())  # type: ignore[no-untyped-call]


def _pack(command: Command) -> bytes:
    # The stub of hiredis allows a tuple of one item only.
    packed: bytes = pack_command(cast(Any, tuple(command)))
    return packed


def route_to(url: str) -> Route:
    try:
        return _Direct(url)
    except ValueError as error:
        raise SetupError(f"The Redis URL cannot be used: {error}.") from None
