"""An agent's worker in one process: it takes tasks, runs their handlers, and reports outcomes."""

import inspect
import logging
import math
import secrets
import time
import traceback
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

import anyio
from anyio.abc import TaskGroup
from anyio.from_thread import BlockingPortal

from blackboard.client.agents.suspension import (
    CLEANUP_TIMEOUT,
    Branches,
    Interrupted,
    RunningTask,
    SuspensionMonitor,
)
from blackboard.client.agents.task import Task, current_task
from blackboard.client.agents.thread_branches import HandlerThreads
from blackboard.client.agents.triggers import TaskHandler
from blackboard.client.board import Board
from blackboard.client.connection import SHUTDOWN_TIMEOUT, Connection
from blackboard.client.heartbeat import KeptLease, heartbeat_of
from blackboard.client.runs.resolutions import await_resolution
from blackboard.client.sync_bridge import is_async, require_ran
from blackboard.model.aliases import NO_ALIASES, Aliases
from blackboard.model.credentials import mask_credentials
from blackboard.model.errors import BlackboardError, InternalError, LeaseLost, NotFound, Unavailable
from blackboard.model.events import is_erased
from blackboard.model.operations.agents import Leave, RegisterAgent
from blackboard.model.operations.tasks import (
    MAX_ABANDONED_WAITS,
    Assignment,
    EndTask,
    Renew,
    TakeTasks,
)
from blackboard.model.scopes import background

logger = logging.getLogger("blackboard.agent")

_MAX_WORKER_LEASE = 10
_MAX_TRACEBACK_CHARS = 16_000
_MAX_POLL_WAIT = 30
_MAX_TAKEN = 100


@dataclass(eq=False, slots=True)
class _ActiveTask:
    assignment: Assignment
    lease_state: KeptLease
    requested_at: float
    """When it was requested. Its lease began no earlier."""
    branches: Branches


class TaskWorker:
    def __init__(
        self,
        connection: Connection,
        spec: RegisterAgent,
        handlers: list[TaskHandler],
        concurrency: int,
        lease: float,
    ) -> None:
        self._connection = connection
        self._name = connection.welcome.name
        self._spec = spec
        self._version: str | None = None
        self._handlers = handlers
        self._by_name: dict[str, list[TaskHandler]] = {}
        for handler in handlers:
            self._by_name.setdefault(handler.trigger.handler, []).append(handler)
        self._lease = lease
        self._id = secrets.token_hex(12)
        self._concurrency = self._free_slots = concurrency
        self._slot_freed = anyio.Event()
        self._active: set[_ActiveTask] = set()
        self._threads = anyio.CapacityLimiter(concurrency)
        self._monitor = SuspensionMonitor()
        self._is_stopping = False
        self._poll_scope = anyio.CancelScope()
        self._work_scope = anyio.CancelScope()
        self._ended = anyio.Event()

    async def join(self) -> None:
        """Stores the triggers and announces this worker, without taking a task yet."""
        for warning in await self._register():
            logger.warning('Agent "%s": %s', self._name, warning)
        await self._take(max_tasks=0, wait=0)

    async def _register(self) -> list[str]:
        registration = await self._connection.call(self._spec)
        assert registration is not None
        self._version = registration.version
        return registration.warnings

    async def work(self) -> None:
        """Takes and runs tasks until `stop`, or until the server rejects the worker."""
        presence, fatal_error = min(self._lease, _MAX_WORKER_LEASE), None
        try:
            with heartbeat_of(self._connection).keep("worker", self._id, self._id, presence):
                async with BlockingPortal() as self._portal, background() as monitors:
                    monitors.start_soon(self._cancel_lost)
                    monitors.start_soon(self._monitor.run)
                    with self._work_scope:
                        async with anyio.create_task_group() as attempts:
                            try:
                                with self._poll_scope:
                                    await self._poll(attempts)
                                while self._free_slots < self._concurrency:
                                    await self._until_slot_freed()
                            except BlackboardError as error:
                                # Raised from here, it would come out wrapped in groups.
                                fatal_error = error
                                self._work_scope.cancel()
                            finally:
                                self.interrupt(CLEANUP_TIMEOUT)
                    await self._portal.stop(cancel_remaining=True)
        finally:
            self._ended.set()
        if fatal_error is not None:
            raise fatal_error

    async def stop(self, grace: float) -> None:
        """Stops taking tasks. Running ones get `grace` seconds to finish, and are then requeued."""
        self._is_stopping = True
        self._slot_freed.set()
        self._work_scope.deadline = anyio.current_time() + grace
        self._poll_scope.deadline = anyio.current_time() + SHUTDOWN_TIMEOUT
        with anyio.move_on_after(SHUTDOWN_TIMEOUT, shield=True), suppress(BlackboardError):
            await self._connection.call(Leave(worker=self._id))
        await self._ended.wait()

    def interrupt(self, cleanup: float) -> None:
        """Cancels the running handlers, and starts no more."""
        self._is_stopping = True
        for active in self._active:
            active.branches.interrupt(cleanup)

    async def _until_slot_freed(self) -> None:
        self._slot_freed = anyio.Event()
        await self._slot_freed.wait()

    async def _take(self, max_tasks: int, wait: float) -> tuple[str, list[Assignment], bool]:
        lease = secrets.token_hex(12)
        count = min(max_tasks, _MAX_TAKEN)
        take = TakeTasks(
            worker=self._id,
            lease=lease,
            seconds=self._lease,
            most=count,
            wait=wait,
            version=self._version,
        )
        reply = await self._connection.call(take)
        if reply.outdated:
            await self._register()
            return await self._take(max_tasks=0, wait=0)
        return lease, reply.tasks, reply.registered

    async def _poll(self, attempts: TaskGroup) -> None:
        was_registered = True
        while not self._is_stopping:
            if not self._free_slots:
                await self._until_slot_freed()
                continue
            requested_at, wait = time.monotonic(), min(self._lease / 4, _MAX_POLL_WAIT)
            try:
                lease, assignments, is_registered = await self._take(self._free_slots, wait)
            except (Unavailable, InternalError) as error:
                logger.warning('Agent "%s" is waiting for its server: %s', self._name, error)
                await anyio.sleep(0.5)
                continue
            self._free_slots -= len(assignments)
            for assignment in assignments:
                # Start renewing all of them now, since the first handler may block the loop.
                renewing, heartbeat = ExitStack(), heartbeat_of(self._connection)
                lease_state = renewing.enter_context(
                    heartbeat.keep("task", assignment.id, lease, self._lease)
                )
                branches = Branches(self._monitor, assignment.abandoned_waits)
                active = _ActiveTask(assignment, lease_state, requested_at, branches)
                attempts.start_soon(self._attempt, active, renewing)
            if was_registered and not is_registered:
                logger.warning(
                    'Agent "%s" was removed, or its board was. Restart it to store its triggers.',
                    self._name,
                )
            if not (was_registered := is_registered):
                await anyio.sleep(0.5)

    async def _cancel_lost(self) -> None:
        """Cancels the handlers of tasks that were discarded, or given to another worker."""
        while True:
            await anyio.sleep(min(self._lease / 3, 1))
            for active in self._active:
                # Let an action in flight finish, so that its result is stored.
                if active.lease_state.is_lost and not active.branches.actions_in_flight:
                    active.branches.interrupt()

    async def _attempt(self, active: _ActiveTask, renewing: ExitStack) -> None:
        outcome: dict[str, Any] = {"outcome": "returned"}
        self._active.add(active)
        with renewing:
            try:
                if await self._still_has_lease(active) and not self._is_stopping:
                    outcome = await self._run_to_outcome(active)
            finally:
                self._active.remove(active)
                token = active.lease_state.renewal.token
                end = EndTask(id=active.assignment.id, lease=token, **outcome)
                # After a success the next request for tasks shares the end's round trip. Any other
                # outcome may change which tasks there are to take, so it is stored first.
                if end.outcome == "done":
                    self._free_slot()
                await self._report(end)
                if end.outcome != "done":
                    self._free_slot()

    def _free_slot(self) -> None:
        self._free_slots += 1
        self._slot_freed.set()

    async def _still_has_lease(self, active: _ActiveTask) -> bool:
        """Checks with the server if the task came late: a blocked loop may have left it unread."""
        if time.monotonic() - active.requested_at < self._lease / 3:
            return True
        with suppress(BlackboardError):
            return await self._connection.call(Renew(leases=[active.lease_state.renewal])) == [True]
        return False

    async def _run_to_outcome(self, active: _ActiveTask) -> dict[str, Any]:
        assignment, branches = active.assignment, active.branches
        if assignment.events and all(map(is_erased, assignment.events)):
            return {"outcome": "done"}
        try:
            if (handler := await self._handler_for(assignment)) is None:
                problem = (
                    f'Agent "{self._name}" has no handler {assignment.handler} for {assignment.id}.'
                )
                logger.warning("%s Start a process that has it, or discard the task.", problem)
                return {"outcome": "unhandled", "error": problem}
            with branches.running():
                await self._handle(active, handler)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            if not branches.is_interrupted:
                logger.warning(
                    'Agent "%s" failed in %s, attempt %d',
                    self._name,
                    assignment.id,
                    assignment.attempt,
                    exc_info=(type(error), error, error.__traceback__),
                )
                return {"outcome": "failed", "error": self._traceback(error)}
        if branches.is_suspended:
            seconds = max(branches.wakes_at - anyio.current_time(), 0.001)
            return {
                "outcome": "waiting",
                "seconds": seconds if seconds < math.inf else None,
                "abandoned_waits": branches.abandoned_waits[:MAX_ABANDONED_WAITS],
            }
        return {"outcome": "returned" if branches.is_interrupted else "done"}

    async def _handle(self, active: _ActiveTask, handler: TaskHandler) -> None:
        assignment, branches = active.assignment, active.branches
        if not assignment.events:
            raise NotFound("The task's events were trimmed, or this token may not read them.")
        token = active.lease_state.renewal.token
        lease = RunningTask(id=assignment.id, lease=token, branches=branches)
        board = Board(self._connection, lease)
        async with Task(assignment, board, handler.run, self._lease) as task:
            current_task.set(task)
            try:
                result = await self._call_handler(handler, task, branches)
            except Exception as error:
                if await await_resolution(self._connection, lease, error):
                    branches.is_interrupted = branches.is_suspended = True
                raise
            if branches.is_interrupted:
                # The handler caught its cancellation.
                raise Interrupted
            if inspect.iscoroutine(require_ran(result)):
                result.close()
                raise TypeError(
                    f"{assignment.handler} returned a coroutine, which has not run. "
                    "Make it an `async def`, and await the call."
                )
            branches.threads = None
            if await task._must_run_again():
                branches.is_interrupted = True
                raise Interrupted

    async def _call_handler(self, handler: TaskHandler, task: Task, branches: Branches) -> Any:
        if is_async(handler.function):
            return await handler.function(task)
        threads = HandlerThreads(branches, self._portal)
        return await threads.run(handler.function, task, self._threads)

    async def _handler_for(self, assignment: Assignment) -> TaskHandler | None:
        """Finds the handler by name or, after a change of code, any whose trigger matches."""
        named = self._by_name.get(assignment.handler, [])
        if found := _first_match(named, assignment, NO_ALIASES):
            return found
        aliases = Aliases([each async for each in Board(self._connection).aliases()])
        found = _first_match([*named, *self._handlers], assignment, aliases)
        return found or (named[0] if named else None)

    def _traceback(self, error: BaseException) -> str:
        text = "".join(traceback.format_exception(error)).encode(errors="replace").decode()
        text = mask_credentials(text)
        limit = min(_MAX_TRACEBACK_CHARS, self._connection.welcome.limits.value_bytes // 8)
        return text if len(text) <= limit else f"{text[: limit // 2]}\n…\n{text[-limit // 2 :]}"

    async def _report(self, outcome: EndTask) -> None:
        try:
            await self._connection.call_despite_cancellation(outcome)
        except LeaseLost:
            logger.warning('Agent "%s" had lost %s before it ended', self._name, outcome.id)
        except BlackboardError as error:
            logger.warning("%s will run again, since its end was not stored: %s", outcome.id, error)


def _first_match(
    handlers: list[TaskHandler], assignment: Assignment, aliases: Aliases
) -> TaskHandler | None:
    for handler in handlers:
        has_own_task = handler.trigger.handler in assignment.other_handlers
        if not has_own_task and _would_wake(handler, assignment, aliases):
            return handler
    return None


def _would_wake(handler: TaskHandler, assignment: Assignment, aliases: Aliases) -> bool:
    trigger = handler.trigger
    if trigger.schedule is not None:
        return trigger.handler == assignment.handler
    return all(
        any(c.passes(event, aliases=aliases) for c in trigger.conditions)
        for event in assignment.events
    )
