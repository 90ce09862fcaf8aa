"""`Agent`: a name, its triggers, and the ways to run it."""

import threading
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta

import anyio
from anyio.abc import TaskStatus
from pydantic import Field

from blackboard.client.agents.questions import QuestionDecorators
from blackboard.client.agents.worker import TaskWorker
from blackboard.client.board import Board
from blackboard.client.connection import Connection, open_connection
from blackboard.client.locator import Locator
from blackboard.client.signals import stop_signals
from blackboard.client.sync_bridge import DualContextManager
from blackboard.model.fields import Duration, Name, Seconds
from blackboard.model.operations.agents import RegisterAgent
from blackboard.model.operations.base import Input
from blackboard.model.operations.sources import SetVersion
from blackboard.model.rights import SourceName
from blackboard.model.scopes import background
from blackboard.model.triggers import AgentSpec


class _WorkerOptions(Input):
    name: SourceName
    board: Name
    concurrency: int = Field(strict=True, ge=1, le=10_000)
    lease: Duration
    grace: Seconds


class Agent(QuestionDecorators):
    """Named handlers. Their triggers are stored on the board, so tasks queue while it is down.

    Any number of processes may run under one name, and share its queue. A duration is in seconds,
    or a `timedelta`.

    Args:
        name: The agent's name, which is also the source of its writes.
        board: The board's name.
        url: The server's address, as for `connect`.
        token: The access token, as for `connect`.
        concurrency: How many tasks this process runs at once.
        lease: How soon its tasks go to another process if this one dies.
        attempts: How many times a task may fail before it is dead.
        backoff: The pause after a task's first failure. It doubles. By default, the server's.
        rate: The most tasks to start each second, across all its processes.
        max_failures: This many tasks failing in a row open its breaker. By default, the server's.
        cooldown: How long the breaker stays open. By default, the server's.
        max_spend: A limit on what its tasks report with `Task.spend`, in dollars: such as
            `"20/day"`, or a number for a total. At the limit its tasks wait.
        grace: How long running tasks may take to finish when it stops.
        version: Names its model, prompt or code. A new version starts a new record of its
            reliability, with the old one as a weak prior.

    Raises:
        InvalidInput: If an argument cannot be used.
    """

    def __init__(
        self,
        name: str,
        *,
        board: str = "default",
        url: str | None = None,
        token: str | None = None,
        concurrency: int = 1,
        lease: float | timedelta = 30,
        attempts: int = 5,
        backoff: float | timedelta | None = None,
        rate: float | None = None,
        max_failures: int | None = None,
        cooldown: float | timedelta | None = None,
        max_spend: str | float | None = None,
        grace: float | timedelta = 5,
        version: str | None = None,
    ) -> None:
        super().__init__()
        self._options = _WorkerOptions.of(
            name=name, board=board, concurrency=concurrency, lease=lease, grace=grace
        )
        self._spec = AgentSpec.of(
            triggers=[],
            attempts=attempts,
            backoff=backoff,
            rate=rate,
            max_failures=max_failures,
            cooldown=cooldown,
            max_spend=max_spend,
        )
        self.name = name
        self.board = board
        """The board's name."""
        self._version = None if version is None else SetVersion.of(version=version)
        self._url = url
        self._token = token
        self._workers: dict[Connection, TaskWorker] = {}

    def __repr__(self) -> str:
        return f"<Agent {self.name!r} on {self.board!r}>"

    def running(
        self, *, board: str | None = None, url: str | None = None, token: str | None = None
    ) -> DualContextManager[Board]:
        """Runs the agent for the length of an `async with` or `with` block.

        The block starts once the triggers are stored. When it ends, running tasks get `grace` to
        finish; after an exception or a cancellation they get none. The rest are cancelled, have 5 s
        to clean up, and are requeued.

        Args:
            board: Overrides the agent's board.
            url: Overrides the agent's server address.
            token: Overrides the agent's token.

        Returns:
            A context manager that yields the agent's own `Board`.

        Raises:
            BlackboardError: As `connect` does, on entering the block.
        """
        locator = Locator.of(
            self._url if url is None else url, self._token if token is None else token
        )
        return DualContextManager(self._work(locator, board or self.board))

    @asynccontextmanager
    async def _work(self, locator: Locator, board: str) -> AsyncIterator[Board]:
        options, handlers = self._options, list(self._handlers)
        triggers = [handler.trigger for handler in handlers]
        fields = {**dict(self._spec), "triggers": triggers, "costs": self._costs}
        async with open_connection(locator, board, self.name) as connection:
            if self._version is not None:
                await connection.call(self._version)
            spec = RegisterAgent.of(**fields, describe=True)
            worker = TaskWorker(connection, spec, handlers, options.concurrency, options.lease)
            await worker.join()
            async with background() as tasks:
                tasks.start_soon(worker.work)
                self._running += 1
                self._workers[connection] = worker
                try:
                    yield Board(connection)
                except BaseException:
                    await worker.stop(0)
                    raise
                else:
                    await worker.stop(options.grace)
                finally:
                    self._running -= 1
                    del self._workers[connection]

    def serve_forever(self) -> None:
        """Runs the agent until SIGTERM or Ctrl-C, then finishes or requeues its tasks.

        Raises:
            BlackboardError: As `connect` does.
        """
        anyio.run(serve, [self])


async def serve(
    agents: Sequence[Agent], on_ready: Callable[[], None] | None = None, board: str | None = None
) -> None:
    """Runs agents until SIGTERM or SIGINT. A second signal skips their grace period."""
    stop = anyio.Event()
    stopped = [anyio.Event() for _ in agents]

    async def run(agent: Agent, done: anyio.Event, task_status: TaskStatus[None]) -> None:
        async with agent.running(board=board):
            task_status.started()
            await stop.wait()
        done.set()

    async with background() as tasks:
        # Only the main thread can receive signals. On another, the agents end with the process.
        if threading.current_thread() is threading.main_thread():
            await tasks.start(_handle_signals, stop, tasks.cancel_scope)
        for agent, done in zip(agents, stopped, strict=True):
            await tasks.start(run, agent, done)
        if on_ready is not None:
            on_ready()
        for done in stopped:
            await done.wait()


async def _handle_signals(
    stop: anyio.Event, scope: anyio.CancelScope, task_status: TaskStatus[None]
) -> None:
    with stop_signals() as signals:
        task_status.started()
        await anext(signals)
        stop.set()
        await anext(signals)
        scope.cancel()
