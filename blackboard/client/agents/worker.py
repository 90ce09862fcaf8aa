"""An agent's worker in one process: it takes tasks, runs their handlers, and reports outcomes."""

import inspect
import itertools
import logging
import math
import secrets
import time
import traceback
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import anyio
from anyio.abc import TaskGroup
from anyio.from_thread import BlockingPortal

from blackboard.client.agents.suspension import Suspended
from blackboard.client.agents.task import Task
from blackboard.client.agents.triggers import TaskHandler
from blackboard.client.board import Board
from blackboard.client.connection import SHUTDOWN_TIMEOUT, Connection
from blackboard.client.heartbeat import KeptLease, heartbeat_of
from blackboard.client.sync_bridge import in_thread, to_sync
from blackboard.model.errors import BlackboardError, InternalError, LeaseLost, NotFound, Unavailable
from blackboard.model.events import is_erased
from blackboard.model.operations.agents import Leave
from blackboard.model.operations.base import TaskLease
from blackboard.model.operations.tasks import Assignment, EndTask, Renew, TakeTasks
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
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    task: Task | None = None


class TaskWorker:
    def __init__(
        self, connection: Connection, handlers: list[TaskHandler], concurrency: int, lease: float
    ) -> None:
        self._connection = connection
        self._name = connection.welcome.name
        self._handlers = handlers
        self._by_name: dict[str, list[TaskHandler]] = {}
        for handler in handlers:
            self._by_name.setdefault(handler.trigger.handler, []).append(handler)
        self._lease = lease
        self._id = secrets.token_hex(12)
        self._free_slots = concurrency
        self._slot_freed = anyio.Event()
        self._active: set[_ActiveTask] = set()
        self._threads = anyio.CapacityLimiter(concurrency)
        self._is_stopping = False
        self._poll_scope = anyio.CancelScope()
        self._work_scope = anyio.CancelScope()
        self._ended = anyio.Event()

    async def join(self) -> None:
        """Registers this worker with the server, without taking a task yet."""
        await self._take(max_tasks=0, wait=0)

    async def work(self) -> None:
        """Takes and runs tasks until `stop`, or until the server rejects the worker."""
        presence, fatal_error = min(self._lease, _MAX_WORKER_LEASE), None
        try:
            with heartbeat_of(self._connection).keep("worker", self._id, self._id, presence):
                async with BlockingPortal() as self._portal, background() as monitors:
                    monitors.start_soon(self._cancel_lost)
                    with self._work_scope:
                        async with anyio.create_task_group() as attempts:
                            try:
                                with self._poll_scope:
                                    await self._poll(attempts)
                            except BlackboardError as error:
                                # Raised from here, it would come out wrapped in groups.
                                fatal_error = error
                                self._work_scope.cancel()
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

    async def _take(self, max_tasks: int, wait: float) -> tuple[str, list[Assignment], bool]:
        lease = secrets.token_hex(12)
        count = min(max_tasks, _MAX_TAKEN)
        take = TakeTasks(worker=self._id, lease=lease, seconds=self._lease, most=count, wait=wait)
        reply = await self._connection.call(take)
        return lease, reply.tasks, reply.registered

    async def _poll(self, attempts: TaskGroup) -> None:
        was_registered = True
        while not self._is_stopping:
            if not self._free_slots:
                self._slot_freed = anyio.Event()
                await self._slot_freed.wait()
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
                active = _ActiveTask(assignment, lease_state, requested_at)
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
                is_acting = active.task and active.task._has_action_in_flight
                if active.lease_state.is_lost and not is_acting:
                    active.scope.cancel()

    async def _attempt(self, active: _ActiveTask, renewing: ExitStack) -> None:
        outcome: dict[str, Any] = {"outcome": "returned"}
        self._active.add(active)
        with renewing:
            try:
                with active.scope:
                    if not self._is_stopping and await self._still_has_lease(active):
                        outcome = await self._run_to_outcome(active)
            finally:
                self._active.remove(active)
                token = active.lease_state.renewal.token
                await self._report(EndTask(id=active.assignment.id, lease=token, **outcome))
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
        assignment = active.assignment
        try:
            await self._handle(active)
        except BaseException as error:
            if (suspended := _suspension_in(error)) is not None:
                seconds = None if suspended.seconds is None else max(suspended.seconds, 0.001)
                return {"outcome": "waiting", "seconds": seconds}
            if isinstance(error, KeyboardInterrupt) or _is_our_cancellation(error):
                raise
            logger.warning(
                'Agent "%s" failed in %s, attempt %d',
                self._name,
                assignment.id,
                assignment.attempt,
                exc_info=error,
            )
            return {"outcome": "failed", "error": self._traceback(error)}
        return {"outcome": "done"}

    async def _handle(self, active: _ActiveTask) -> None:
        assignment, lease = active.assignment, active.lease_state.renewal.token
        if not assignment.events:
            raise NotFound("The task's events were trimmed, or this token may not read them.")
        if all(map(is_erased, assignment.events)):
            return
        handler = self._handler_for(assignment)
        board = Board(self._connection, TaskLease(id=assignment.id, lease=lease))
        active.task = Task(assignment, board, handler.run, self._lease)
        async with active.task as task:
            if _is_async(handler.function):
                await handler.function(task)
                return
            result = await in_thread(
                partial(handler.function, to_sync(task, self._portal)), self._threads
            )
            if inspect.iscoroutine(result):
                result.close()
                raise TypeError(
                    f"{assignment.handler} is a plain function that returned a coroutine. "
                    "Make it an `async def`, and await the call."
                )

    def _handler_for(self, assignment: Assignment) -> TaskHandler:
        """Finds the handler by name or, after a change of code, any whose trigger matches."""
        named = self._by_name.get(assignment.handler, [])
        for handler in itertools.chain(named, self._handlers):
            if _would_wake(handler, assignment):
                return handler
        if named:
            return named[0]
        raise NotFound(
            f'Agent "{self._name}" has no handler {assignment.handler} any more, and no other for '
            "this event. Restore it and retry the task, or discard the task."
        )

    def _traceback(self, error: BaseException) -> str:
        text = "".join(traceback.format_exception(error)).encode(errors="replace").decode()
        limit = min(_MAX_TRACEBACK_CHARS, self._connection.welcome.limits.value_bytes // 8)
        return text if len(text) <= limit else f"{text[: limit // 2]}\n…\n{text[-limit // 2 :]}"

    async def _report(self, outcome: EndTask) -> None:
        try:
            await self._connection.call_despite_cancellation(outcome)
        except LeaseLost:
            logger.warning('Agent "%s" had lost %s before it ended', self._name, outcome.id)
        except BlackboardError as error:
            logger.warning("%s will run again, since its end was not stored: %s", outcome.id, error)


def _would_wake(handler: TaskHandler, assignment: Assignment) -> bool:
    trigger = handler.trigger
    if trigger.schedule is not None:
        return trigger.handler == assignment.handler
    return all(any(c.passes(event) for c in trigger.conditions) for event in assignment.events)


def _is_async(function: Any) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(
        type(function).__call__
    )


def _suspension_in(error: BaseException) -> Suspended | None:
    """The handler may have waited inside a task group of its own."""
    if isinstance(error, BaseExceptionGroup):
        found = [_suspension_in(inner) for inner in error.exceptions]
        if all(found):
            return min(filter(None, found), key=lambda each: each.seconds or math.inf)
    return error if isinstance(error, Suspended) else None


def _is_our_cancellation(error: BaseException) -> bool:
    """Tells our cancellation from one that leaked out of something the handler awaited."""
    return (
        not isinstance(error, Exception)
        and anyio.current_effective_deadline() <= anyio.current_time()
    )
