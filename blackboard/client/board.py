"""`connect`, and the `Board` that it yields."""

import copy
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from blackboard.client.calls.agents import AgentCalls
from blackboard.client.calls.aliases import AliasCalls
from blackboard.client.calls.archives import ArchiveCalls
from blackboard.client.calls.boards import BoardCalls
from blackboard.client.calls.claims import ClaimCalls
from blackboard.client.calls.context import ContextCalls
from blackboard.client.calls.erasure import ErasureCalls
from blackboard.client.calls.events import EventCalls
from blackboard.client.calls.findings import FindingCalls
from blackboard.client.calls.labels import LabelCalls
from blackboard.client.calls.memories import MemoryCalls
from blackboard.client.calls.objects import ObjectCalls
from blackboard.client.calls.observations import ObservationCalls
from blackboard.client.calls.policies import PolicyCalls
from blackboard.client.calls.premises import PremiseCalls
from blackboard.client.calls.quality import QualityCalls
from blackboard.client.calls.questions import QuestionCalls
from blackboard.client.calls.recall import RecallCalls
from blackboard.client.calls.rulings import RulingCalls
from blackboard.client.calls.runs.access import RunAccessCalls
from blackboard.client.calls.runs.control import RunControlCalls
from blackboard.client.calls.runs.execution import RunExecutionCalls
from blackboard.client.calls.runs.queries import RunQueryCalls
from blackboard.client.calls.sources import SourceCalls
from blackboard.client.calls.spending import SpendingCalls
from blackboard.client.calls.tasks import TaskCalls
from blackboard.client.calls.tokens import TokenCalls
from blackboard.client.calls.webhooks import WebhookCalls
from blackboard.client.connection import fork_error, open_connection
from blackboard.client.locator import Locator
from blackboard.model.errors import InvalidInput
from blackboard.model.operations.base import AsPart
from blackboard.model.operations.sources import SetVersion
from blackboard.model.parts import source_name


class Board(
    ObservationCalls,
    ObjectCalls,
    EventCalls,
    FindingCalls,
    PremiseCalls,
    QuestionCalls,
    PolicyCalls,
    RulingCalls,
    LabelCalls,
    QualityCalls,
    SourceCalls,
    AliasCalls,
    SpendingCalls,
    TaskCalls,
    AgentCalls,
    ClaimCalls,
    RunExecutionCalls,
    RunQueryCalls,
    RunControlCalls,
    RunAccessCalls,
    MemoryCalls,
    RecallCalls,
    ContextCalls,
    ErasureCalls,
    ArchiveCalls,
    BoardCalls,
    TokenCalls,
    WebhookCalls,
):
    """One caller's connection to one board. Any number of calls may be in flight at once.

    A duration is in seconds, or a `timedelta`. In a pattern, `*` matches any text.

    Cancelling a call leaves the connection usable. It does not withdraw the request, so a
    cancelled write may still take effect.

    Besides the errors that it lists, any call may raise:

    - `InvalidInput` or `LimitExceeded`, if an argument cannot be used.
    - `Forbidden`, if the token does not allow the call, or `Unauthorized`, if it was revoked.
    - `RateLimited`, if the token writes too fast.
    - `Unavailable`, if the server has been unreachable for a minute. A write may have landed.
    - `LeaseLost`, on a write through `task.board` after the task has gone to another worker.
    """

    @property
    def name(self) -> str:
        """The board's name."""
        return self._connection.welcome.board

    @property
    def source(self) -> str:
        """The name that this connection writes under."""
        return source_name(self._connection.welcome.name, self._part)

    def speaking_as(self, name: str) -> "Board":
        """Gives the same connection as the source `TOKEN/name`, such as one node of a graph.

        Each such part has its own observations, memories and reliability, and the token's rights.
        A token and its parts are one voice, unless it was created with `independent_parts`.

        Args:
            name: The part's name.

        Returns:
            A board that needs no closing. Inside a task, it keeps the task's lease.

        Raises:
            InvalidInput: If the name is empty or has a "/".
        """
        if AsPart.of(speaking_as=name).speaking_as is None:
            raise InvalidInput("name must be text.", field="name")
        return Board(self._connection, self._task, name)

    @asynccontextmanager
    async def _connect_again(self) -> AsyncIterator["Board"]:
        """The same board over a new connection, for a forked child."""
        old = self._connection
        if self._task is not None:
            raise fork_error()
        async with open_connection(old.locator, old.hello.board, old.hello.name) as connection:
            again = copy.copy(self)
            again._connection = connection
            yield again

    def __repr__(self) -> str:
        return f"<Board {self.name!r} as {self.source!r}>"


@asynccontextmanager
async def connect(
    board: str = "default",
    *,
    name: str | None = None,
    url: str | None = None,
    token: str | None = None,
    version: str | None = None,
) -> AsyncIterator[Board]:
    """Connects to a board for the length of a block. A board is created by its first write.

    If the connection is lost later, it reconnects, and calls wait up to a minute for that.

    Args:
        board: The board's name.
        name: With an admin's token, the agent to act as. An agent's token fixes its own name.
        url: The server's address. By default `BLACKBOARD_URL`, or else the local server's.
        token: By default `BLACKBOARD_TOKEN`, the content of `BLACKBOARD_TOKEN_FILE`, or else the
            local server's admin token.
        version: Names this source's model, prompt or code. A new version starts a new record of
            its reliability, with the old one as a weak prior.

    Yields:
        The board.

    Raises:
        Unavailable: If the server cannot be reached.
        Unauthorized: If the token is missing, unknown or revoked.
        Forbidden: If the token may not use this board or this name.
        SetupError: If `BLACKBOARD_TOKEN_FILE` or `BLACKBOARD_CA_FILE` cannot be used.
    """
    async with open_connection(Locator.of(url, token), board, name) as connection:
        if version is not None:
            await connection.call(SetVersion.of(version=version))
        yield Board(connection)
