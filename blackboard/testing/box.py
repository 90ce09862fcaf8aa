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
from blackboard.client.blocking import EitherWith
from blackboard.client.board import Board, connect
from blackboard.client.handles import Done, Handle
from blackboard.model.dispatch import TaskInfo
from blackboard.model.errors import BlackboardError, InvalidInput, NotSettled
from blackboard.model.operations.boards import Settle
from blackboard.model.operations.sandbox import AdvanceClock
from blackboard.model.scopes import background
from blackboard.testing.crashes import Process
from blackboard.testing.server import Server, started

_LOOK_SECONDS = 0.05
_MARGIN_SECONDS = 0.001


class TasksStopped(BlackboardError, AssertionError):
    """`Sandbox.settle` found dead or parked tasks. They are in `tasks`."""

    def __init__(self, tasks: list[TaskInfo]) -> None:
        first = tasks[0]
        more = f" So are {len(tasks) - 1} more." if tasks[1:] else ""
        super().__init__(
            f'{first.id} of "{first.agent}" is {first.state}: {first.reason}{more}\n'
            f"{first.error or ''}".rstrip()
        )
        self.tasks = tasks


class Sandbox(Handle):
    """A board on a server of its own. `board` is the operator's connection to it."""

    def __init__(self, server: Server, board: Board, tasks: TaskGroup) -> None:
        self.url, self.token = server
        self.board = board
        self._tasks = tasks
        self._armed: list[str] = []
        self._agents: dict[Agent, Process] = {}
        self._recovering = 0
        self._crashes = 0

    def connect(self, name: str | None = None) -> "Connecting":
        """A connection as the agent `name`, or as the operator: for `async with`, or `await`."""
        return Connecting(self._connected(name), self._tasks)

    @asynccontextmanager
    async def _connected(self, name: str | None) -> AsyncIterator[Board]:
        async with connect(self.board.name, name=name, url=self.url, token=self.token) as board:
            ended = anyio.Event()

            def on_crash() -> None:
                self._note_crash()
                self._tasks.start_soon(recover)

            async def recover() -> None:
                await self._outlive(process)
                self._recovering -= 1
                ended.set()

            process = Process(board, self._armed, on_crash)
            try:
                yield board
            finally:
                if process.lapse is not None:
                    await ended.wait()

    async def _keep_running(self, agent: Agent, task_status: TaskStatus[None]) -> None:
        process: Process | None = None
        while True:
            with anyio.CancelScope() as life:
                running = agent.running(board=self.board.name, url=self.url, token=self.token)
                async with running as board:
                    if process is None:
                        task_status.started()
                    else:
                        self._recovering -= 1
                    on_crash = partial(self._kill, agent, life)
                    process = self._agents[agent] = Process(board, self._armed, on_crash)
                    await anyio.sleep_forever()
            assert process is not None
            await self._outlive(process)

    def _kill(self, agent: Agent, life: anyio.CancelScope) -> None:
        self._note_crash()
        del self._agents[agent]
        life.cancel()

    def _note_crash(self) -> None:
        self._recovering += 1
        self._crashes += 1

    async def _outlive(self, process: Process) -> None:
        assert process.lapse is not None
        await self.board._call(process.lapse)
        await self.advance(process.doubt_seconds + _MARGIN_SECONDS)

    def crash(self, *, after_action: str | None = None) -> Awaitable[None]:
        """Kills whoever next does this action: after its function, before its receipt is stored.

        Without `after_action`, it kills every agent now. The dead one's leases lapse, and the clock
        passes its actions' time-outs. An agent is then started again; on a connection from
        `connect`, the action raises `Crashed`. Awaiting the call is optional.
        """
        if after_action is not None:
            self._armed.append(after_action)
        else:
            for process in list(self._agents.values()):
                process.crash()
        return Done()

    async def advance(self, duration: float | timedelta) -> datetime:
        """Moves the board's clock forward in one jump, and gives its new time.

        It returns once the timers that came due have fired; `settle` waits for the tasks that they
        woke. Claims run out. The leases of running tasks and held runs do not.
        """
        now = await self.board._call(AdvanceClock.of(seconds=duration))
        await self.board._call(Settle(tasks=False))
        return now

    async def settle(self, timeout: float | timedelta = 30) -> None:
        """Waits until nothing is left to do, moving the clock past the pauses between retries.

        Raises `TasksStopped` if a task is dead or parked, and `NotSettled` after `timeout`.
        """
        deadline = anyio.current_time() + Settle.of(timeout=timeout).timeout
        while True:
            crashes = self._crashes
            try:
                await self.board.settle(_LOOK_SECONDS)
                if not self._recovering and crashes == self._crashes:
                    return await self._require_none_stopped()
            except NotSettled:
                await self._skip_pauses()
            if anyio.current_time() > deadline:
                await self._require_none_stopped()
                return await self.board.settle(0)

    async def _require_none_stopped(self) -> None:
        stopped = [task async for task in self.board.tasks("dead")]
        stopped += [task async for task in self.board.tasks("parked")]
        if stopped:
            raise TasksStopped(stopped)

    async def _skip_pauses(self) -> None:
        if await anext(self.board.tasks("running"), None):
            return
        held = {b.agent: b.until async for b in self.board.breakers() if b.kind == "failure"}
        pauses = [held.get(task.agent) or task.due async for task in self.board.tasks("ready")]
        if pauses and all(pauses):
            pause = min(filter(None, pauses)) - await self.advance(0)
            await self.advance(max(pause.total_seconds(), 0) + _MARGIN_SECONDS)


class Connecting:
    """A connection that lasts for an `async with` block, or if awaited, as long as the sandbox."""

    def __init__(self, opening: AbstractAsyncContextManager[Board], tasks: TaskGroup) -> None:
        self._opening = opening
        self._tasks = tasks

    async def __aenter__(self) -> Board:
        return await self._opening.__aenter__()

    async def __aexit__(self, *exception: Any) -> bool | None:
        return await self._opening.__aexit__(*exception)

    def __await__(self) -> Generator[Any, None, Board]:
        async def hold(task_status: TaskStatus[Board]) -> None:
            async with self._opening as board:
                task_status.started(board)
                await anyio.sleep_forever()

        opened: Awaitable[Board] = self._tasks.start(hold)
        return opened.__await__()


@contextmanager
def _found_by_default(server: Server) -> Iterator[None]:
    """Code under test that calls `connect()` itself must reach the sandbox, not a real server."""
    wanted = {"BLACKBOARD_URL": server.url, "BLACKBOARD_TOKEN": server.token}
    before = {name: os.environ[name] for name in wanted if name in os.environ}
    os.environ.update(wanted)
    try:
        yield
    finally:
        for name in wanted:
            os.environ.pop(name, None)
        os.environ.update(before)


@asynccontextmanager
async def _own_server(config: str) -> AsyncIterator[Server]:
    stack = ExitStack()
    try:
        yield await anyio.to_thread.run_sync(stack.enter_context, started(config))
    finally:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(stack.close)


async def _delete_boards(server: Server, operator: Board) -> None:
    with anyio.CancelScope(shield=True):
        for name in [summary.name async for summary in operator.boards()]:
            async with connect(name, url=server.url, token=server.token) as board:
                await board.delete()


@asynccontextmanager
async def _opened(
    agents: Sequence[Agent], name: str, config: str, shared: Server | None
) -> AsyncIterator[Sandbox]:
    async with AsyncExitStack() as stack:
        server = shared or await stack.enter_async_context(_own_server(config))
        stack.enter_context(_found_by_default(server))
        board = await stack.enter_async_context(connect(name, url=server.url, token=server.token))
        if shared:
            stack.push_async_callback(_delete_boards, server, board)
        tasks = await stack.enter_async_context(background())
        box = Sandbox(server, board, tasks)
        for agent in dict.fromkeys(agents):
            await tasks.start(box._keep_running, agent)
        yield box


class Opening(EitherWith[Sandbox]):
    """A sandbox, for `async with`; or for `with`, and then nothing in it is awaited."""

    def __init__(
        self, agents: Sequence[Agent], board: str | None, config: str, shared: Server | None
    ) -> None:
        if not all(isinstance(agent, Agent) for agent in agents):
            raise InvalidInput(
                "A sandbox takes agents, one by one: sandbox(*team).", field="agents"
            )
        name = board or (agents[0].board if agents else "default")
        super().__init__(_opened(agents, name, config, shared))


def sandbox(*agents: Agent, board: str | None = None, config: str = "") -> Opening:
    """Starts a fresh server, and runs the agents against it, whatever server they name.

    They all work on one board: `board`, else the first agent's. `config` is TOML for the server's
    config file. Inside the block, `connect()` finds the sandbox. Raises `SetupError`.
    """
    return Opening(agents, board, config, None)
