"""`connect`, and the `Board` that it gives."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from blackboard.client.calls.archives import ArchiveCalls
from blackboard.client.calls.boards import AdministeringCalls
from blackboard.client.calls.dispatch import DispatchCalls
from blackboard.client.calls.findings import FindingCalls
from blackboard.client.calls.memories import MemoryCalls
from blackboard.client.calls.observations import ObservingCalls
from blackboard.client.calls.runs import RunCalls
from blackboard.client.connection import open_connection
from blackboard.client.locate import Locator


class Board(
    ObservingCalls,
    FindingCalls,
    DispatchCalls,
    RunCalls,
    MemoryCalls,
    ArchiveCalls,
    AdministeringCalls,
):
    """One caller's view of one board. Any number of calls may be under way at once."""

    @property
    def name(self) -> str:
        """The board's name."""
        return self._connection.welcome.board

    @property
    def source(self) -> str:
        """The name that this connection writes under."""
        return self._connection.welcome.name

    def __repr__(self) -> str:
        return f"<Board {self.name!r} as {self.source!r}>"


@asynccontextmanager
async def connect(
    board: str = "default",
    *,
    name: str | None = None,
    url: str | None = None,
    token: str | None = None,
) -> AsyncIterator[Board]:
    """Connects to a board, which comes into being at its first write.

    The address and token come from the arguments, then `BLACKBOARD_URL` and `BLACKBOARD_TOKEN`,
    then the local server's data folder. An agent's token fixes its name; an admin's token with
    `name` acts as that agent. Raises `Unavailable`, `Unauthorized` or `Forbidden`. A connection
    that is lost later is mended, and calls wait up to a minute for that.
    """
    async with open_connection(Locator.of(url, token), board, name) as connection:
        yield Board(connection)
