"""The sandbox: a real server, the user's agents running against it, and the controls."""

import os
from collections.abc import AsyncIterator, Awaitable, Generator, Iterator, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    ExitStack,
    asynccontextmanager,
    contextmanager,
)
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import anyio
import anyio.to_thread
from anyio.abc import TaskGroup, TaskStatus

from blackboard.client.agents.agent import Agent
from blackboard.client.board import Board, connect
from blackboard.client.handles import Handle, NothingToAwait
from blackboard.client.sync_bridge import DualContextManager
from blackboard.model.dispatch import TaskInfo
from blackboard.model.errors import BlackboardError, InvalidInput, NotSettled
from blackboard.model.operations.boards import Settle
from blackboard.model.operations.sandbox import AdvanceClock
from blackboard.model.scopes import background
from blackboard.testing.crashes import CrashableConnection
from blackboard.testing.server import SandboxServer, start_server

_POLL_INTERVAL = 0.05
_CLOCK_MARGIN = 0.001


class TasksStopped(BlackboardError, AssertionError):
    """`Sandbox.settle` found dead or parked tasks.

    Attributes:
        tasks: Those tasks. The message has the first one's reason and traceback.
    """

    def __init__(self, tasks: list[TaskInfo]) -> None:
        first = tasks[0]
        more = f" So are {len(tasks) - 1} more." if tasks[1:] else ""
        super().__init__(
            f'{first.id} of "{first.agent}" is {first.state}: {first.reason}{more}\n'
            f"{first.error or ''}".rstrip()
        )
        self.tasks = tasks


class Sandbox(Handle):
    """A board on a server of its own. `sandbox` creates it.

    Attributes:
        board: The operator's connection to the board.
        url: The server's address.
        token: The admin token.
    """

    def __init__(self, server: SandboxServer, board: Board, tasks: TaskGroup) -> None:
        self.url, self.token = server
        self.board = board
        self._tasks = tasks
        self._crash_after: list[str] = []
        self._agents: dict[Agent, CrashableConnection] = {}
        self._recovering = 0
        self._crashes = 0

    def connect(self, name: str | None = None) -> "SandboxConnection":
        """Connects to the sandbox's board.

        Args:
            name: The agent to connect as. The default is the operator.

        Returns:
            A `Board` for `async with`. If awaited instead, it stays open as long as the sandbox.
        """
        return SandboxConnection(self._connected(name), self._tasks)

    @asynccontextmanager
    async def _connected(self, name: str | None) -> AsyncIterator[Board]:
        async with connect(self.board.name, name=name, url=self.url, token=self.token) as board:
            ended = anyio.Event()

            def on_crash() -> None:
                self._count_crash()
                self._tasks.start_soon(recover)

            async def recover() -> None:
                await self._expire_leases(connection)
                self._recovering -= 1
                ended.set()

            connection = CrashableConnection(board, self._crash_after, on_crash)
            try:
                yield board
            finally:
                if connection.lease_expiry is not None:
                    await ended.wait()

    async def _keep_running(self, agent: Agent, task_status: TaskStatus[None]) -> None:
        connection: CrashableConnection | None = None
        while True:
            with anyio.CancelScope() as scope:
                running = agent.running(board=self.board.name, url=self.url, token=self.token)
                async with running as board:
                    if connection is None:
                        task_status.started()
                    else:
                        self._recovering -= 1
                    on_crash = partial(self._kill, agent, board, scope)
                    connection = CrashableConnection(board, self._crash_after, on_crash)
                    self._agents[agent] = connection
                    await anyio.sleep_forever()
            assert connection is not None
            own = connect(self.board.name, name=agent.name, url=self.url, token=self.token)
            async with own as board:
                await connection.expire_unreceived_tasks(board, self.board)
            await self._expire_leases(connection)

    def _kill(self, agent: Agent, board: Board, scope: anyio.CancelScope) -> None:
        self._count_crash()
        del self._agents[agent]
        # At once, before a handler can see its calls fail.
        agent._workers[board._connection].interrupt(cleanup=0)
        scope.cancel()

    def _count_crash(self) -> None:
        self._recovering += 1
        self._crashes += 1

    async def _expire_leases(self, connection: CrashableConnection) -> None:
        assert connection.lease_expiry is not None
        await self.board._call(connection.lease_expiry)
        await self.advance(connection.action_timeout + _CLOCK_MARGIN)

    def crash(self, *, after_action: str | None = None) -> Awaitable[None]:
        """Crashes agents as `kill -9` would. Awaiting the call is optional.

        The victim's leases expire, and the clock moves past its actions' time-outs. An agent is
        then restarted. On a connection from `connect`, the action raises `Crashed`.

        Args:
            after_action: Crash whoever next runs this action, after its function and before its
                receipt is stored. The default is to crash every agent now.
        """
        if after_action is not None:
            self._crash_after.append(after_action)
        else:
            for connection in list(self._agents.values()):
                connection.crash()
        return NothingToAwait()

    async def advance(self, duration: float | timedelta) -> datetime:
        """Moves the board's clock forward in one jump, and fires the timers that are due.

        Claims expire, but the leases of running tasks and held runs do not. Call `settle` to wait
        for the tasks that the timers created.

        Args:
            duration: How far to move, in seconds or as a `timedelta`.

        Returns:
            The board's new time.

        Raises:
            InvalidInput: The duration is negative.
        """
        now = await self.board._call(AdvanceClock.of(seconds=duration))
        await self.board._call(Settle(tasks=False))
        return now

    async def settle(self, timeout: float | timedelta = 30) -> None:
        """Waits until no task is ready or running, moving the clock past retry delays.

        Args:
            timeout: How long to wait in real time, in seconds or as a `timedelta`.

        Raises:
            TasksStopped: A task is dead or parked.
            NotSettled: Work remains after `timeout`.
        """
        deadline = anyio.current_time() + Settle.of(timeout=timeout).timeout
        while True:
            crashes = self._crashes
            try:
                await self.board.settle(_POLL_INTERVAL)
                if not self._recovering and crashes == self._crashes:
                    return await self._require_none_stopped()
            except NotSettled:
                await self._skip_backoff()
            if anyio.current_time() > deadline:
                await self._require_none_stopped()
                return await self.board.settle(0)

    async def _require_none_stopped(self) -> None:
        stopped = [task async for task in self.board.tasks("dead")]
        stopped += [task async for task in self.board.tasks("parked")]
        if stopped:
            raise TasksStopped(stopped)

    async def _skip_backoff(self) -> None:
        if await anext(self.board.tasks("running"), None):
            return
        until = {b.agent: b.until async for b in self.board.breakers() if b.kind == "failure"}
        due = [until.get(task.agent) or task.due async for task in self.board.tasks("ready")]
        if due and all(due):
            delay = min(filter(None, due)) - await self.advance(0)
            await self.advance(max(delay.total_seconds(), 0) + _CLOCK_MARGIN)


class SandboxConnection:
    """A connection that lasts for an `async with` block, or if awaited, as long as the sandbox."""

    def __init__(self, context: AbstractAsyncContextManager[Board], tasks: TaskGroup) -> None:
        self._context = context
        self._tasks = tasks

    async def __aenter__(self) -> Board:
        return await self._context.__aenter__()

    async def __aexit__(self, *exception: Any) -> bool | None:
        return await self._context.__aexit__(*exception)

    def __await__(self) -> Generator[Any, None, Board]:
        async def hold(task_status: TaskStatus[Board]) -> None:
            async with self._context as board:
                task_status.started(board)
                await anyio.sleep_forever()

        opened: Awaitable[Board] = self._tasks.start(hold)
        return opened.__await__()


@contextmanager
def _default_server(server: SandboxServer) -> Iterator[None]:
    """Code under test that calls `connect()` itself must reach the sandbox, not a real server."""
    variables = {"BLACKBOARD_URL": server.url, "BLACKBOARD_TOKEN": server.token}
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)


@asynccontextmanager
async def _own_server(config: str) -> AsyncIterator[SandboxServer]:
    stack = ExitStack()
    try:
        yield await anyio.to_thread.run_sync(stack.enter_context, start_server(config))
    finally:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(stack.close)


async def _delete_boards(server: SandboxServer, operator: Board) -> None:
    with anyio.CancelScope(shield=True):
        for name in [summary.name async for summary in operator.boards()]:
            async with connect(name, url=server.url, token=server.token) as board:
                await board.delete()


@asynccontextmanager
async def _open_sandbox(
    agents: Sequence[Agent], name: str, config: str, shared: SandboxServer | None
) -> AsyncIterator[Sandbox]:
    async with AsyncExitStack() as stack:
        server = shared or await stack.enter_async_context(_own_server(config))
        stack.enter_context(_default_server(server))
        board = await stack.enter_async_context(connect(name, url=server.url, token=server.token))
        if shared:
            stack.push_async_callback(_delete_boards, server, board)
        tasks = await stack.enter_async_context(background())
        box = Sandbox(server, board, tasks)
        for agent in dict.fromkeys(agents):
            await tasks.start(box._keep_running, agent)
        yield box


class SandboxContext(DualContextManager[Sandbox]):
    """A sandbox, for `async with`; or for `with`, and then nothing in it is awaited."""

    def __init__(
        self, agents: Sequence[Agent], board: str | None, config: str, shared: SandboxServer | None
    ) -> None:
        if not all(isinstance(agent, Agent) for agent in agents):
            raise InvalidInput(
                "A sandbox takes agents, one by one: sandbox(*team).", field="agents"
            )
        name = board or (agents[0].board if agents else "default")
        super().__init__(_open_sandbox(agents, name, config, shared))


def sandbox(*agents: Agent, board: str | None = None, config: str = "") -> SandboxContext:
    """Starts a fresh server and runs agents against it, whatever server they name.

    Inside the block, `connect()` finds the sandbox.

    Args:
        *agents: The agents to run. They all work on one board.
        board: That board's name. The default is the first agent's board, else `default`.
        config: TOML for the server's config file.

    Returns:
        A context manager for a `Sandbox`. Use `async with`, or `with` and no `await`.

    Raises:
        InvalidInput: One of `agents` is not an `Agent`.
        SetupError: The server did not start.
    """
    return SandboxContext(agents, board, config, None)
