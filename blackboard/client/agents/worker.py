"""One process's share of an agent: it takes tasks, runs their handlers, and reports."""

import inspect
import itertools
import logging
import math
import secrets
import time
import traceback
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import anyio
from anyio.abc import TaskGroup
from anyio.from_thread import BlockingPortal

from blackboard.client.agents.declaring import Handler
from blackboard.client.agents.suspension import Suspended
from blackboard.client.agents.task import Task
from blackboard.client.blocking import blocking, in_thread
from blackboard.client.board import Board
from blackboard.client.connection import PARTING_SECONDS, Connection
from blackboard.client.heartbeat import Kept, heartbeat_of
from blackboard.model.errors import BlackboardError, InternalError, LeaseLost, NotFound, Unavailable
from blackboard.model.events import is_erased
from blackboard.model.operations.agents import Leave
from blackboard.model.operations.base import TaskLease
from blackboard.model.operations.tasks import Assignment, EndTask, Renew, TakeTasks
from blackboard.model.scopes import background

logger = logging.getLogger("blackboard.agent")

_PRESENCE_SECONDS = 10
_TRACEBACK_CHARS = 16_000
_LONGEST_WAIT = 30


@dataclass(eq=False, slots=True)
class _InHand:
    assignment: Assignment
    kept: Kept
    asked: float
    """When it was asked for. Its lease began no sooner."""
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    task: Task | None = None


class Worker:
    def __init__(
        self, connection: Connection, handlers: Sequence[Handler], concurrency: int, lease: float
    ) -> None:
        self._connection = connection
        self._name = connection.welcome.name
        self._handlers = handlers
        self._by_name: dict[str, list[Handler]] = {}
        for handler in handlers:
            self._by_name.setdefault(handler.trigger.handler, []).append(handler)
        self._lease = lease
        self._id = secrets.token_hex(12)
        self._free = concurrency
        self._freed = anyio.Event()
        self._in_hand: set[_InHand] = set()
        self._threads = anyio.CapacityLimiter(concurrency)
        self._is_leaving = False
        self._taking = anyio.CancelScope()
        self._working = anyio.CancelScope()
        self._ended = anyio.Event()

    async def join(self) -> None:
        """Makes this process known, without taking a task yet."""
        await self._take(most=0, wait=0)

    async def work(self) -> None:
        """Takes and runs tasks until `stop`, or until the server refuses."""
        presence, refusal = min(self._lease, _PRESENCE_SECONDS), None
        try:
            with heartbeat_of(self._connection).keep("worker", self._id, self._id, presence):
                async with BlockingPortal() as self._portal, background() as beside:
                    beside.start_soon(self._cancel_lost)
                    with self._working:
                        async with anyio.create_task_group() as attempts:
                            try:
                                with self._taking:
                                    await self._keep_taking(attempts)
                            except BlackboardError as error:
                                # Raised from here, it would come out wrapped in groups.
                                refusal = error
                                self._working.cancel()
                    await self._portal.stop(cancel_remaining=True)
        finally:
            self._ended.set()
        if refusal is not None:
            raise refusal

    async def stop(self, grace: float) -> None:
        """Takes no more. Tasks in hand get `grace` seconds to finish, and are then handed back."""
        self._is_leaving = True
        self._freed.set()
        self._working.deadline = anyio.current_time() + grace
        self._taking.deadline = anyio.current_time() + PARTING_SECONDS
        with anyio.move_on_after(PARTING_SECONDS, shield=True), suppress(BlackboardError):
            await self._connection.call(Leave(worker=self._id))
        await self._ended.wait()

    async def _take(self, most: int, wait: float) -> tuple[str, list[Assignment], bool]:
        lease = secrets.token_hex(12)
        request = TakeTasks(worker=self._id, lease=lease, seconds=self._lease, most=most, wait=wait)
        reply = await self._connection.call(request)
        return lease, reply.tasks, reply.registered

    async def _keep_taking(self, attempts: TaskGroup) -> None:
        was_registered = True
        while not self._is_leaving:
            if not self._free:
                self._freed = anyio.Event()
                await self._freed.wait()
                continue
            asked, wait = time.monotonic(), min(self._lease / 4, _LONGEST_WAIT)
            try:
                lease, assignments, is_registered = await self._take(min(self._free, 100), wait)
            except (Unavailable, InternalError) as error:
                logger.warning('Agent "%s" is waiting for its server: %s', self._name, error)
                await anyio.sleep(0.5)
                continue
            self._free -= len(assignments)
            for assignment in assignments:
                # All are renewed from now, since the first handler may block the loop.
                renewing, heartbeat = ExitStack(), heartbeat_of(self._connection)
                kept = renewing.enter_context(
                    heartbeat.keep("task", assignment.id, lease, self._lease)
                )
                attempts.start_soon(self._attempt, _InHand(assignment, kept, asked), renewing)
            if was_registered and not is_registered:
                logger.warning(
                    'Agent "%s" was removed, or its board was. Restart it to store its triggers.',
                    self._name,
                )
            if not (was_registered := is_registered):
                await anyio.sleep(0.5)

    async def _cancel_lost(self) -> None:
        """Stops the handlers of tasks that were discarded or handed on."""
        while True:
            await anyio.sleep(min(self._lease / 3, 1))
            for held in self._in_hand:
                # An action under way goes first, so that its receipt is not lost.
                if held.kept.is_lost and not (held.task and held.task._is_acting):
                    held.scope.cancel()

    async def _attempt(self, held: _InHand, renewing: ExitStack) -> None:
        ending: dict[str, Any] = {"outcome": "returned"}
        self._in_hand.add(held)
        with renewing:
            try:
                with held.scope:
                    if not self._is_leaving and await self._is_still_ours(held):
                        ending = await self._ending_of(held)
            finally:
                self._in_hand.remove(held)
                lease = held.kept.renewal.token
                await self._report(EndTask(id=held.assignment.id, lease=lease, **ending))
                self._free += 1
                self._freed.set()

    async def _is_still_ours(self, held: _InHand) -> bool:
        """A reply that is later than its request's wait may have lain unread in a blocked loop."""
        if time.monotonic() - held.asked < self._lease / 3:
            return True
        with suppress(BlackboardError):
            return await self._connection.call(Renew(leases=[held.kept.renewal])) == [True]
        return False

    async def _ending_of(self, held: _InHand) -> dict[str, Any]:
        assignment = held.assignment
        try:
            await self._handle(held)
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

    async def _handle(self, held: _InHand) -> None:
        assignment, lease = held.assignment, held.kept.renewal.token
        if not assignment.events:
            raise NotFound("The task's events were trimmed, or this token may not read them.")
        if all(map(is_erased, assignment.events)):
            return
        handler = self._handler_for(assignment)
        board = Board(self._connection, TaskLease(id=assignment.id, lease=lease))
        held.task = Task(assignment, board, handler.run, self._lease)
        async with held.task as task:
            if _is_async(handler.function):
                await handler.function(task)
                return
            result = await in_thread(
                partial(handler.function, blocking(task, self._portal)), self._threads
            )
            if inspect.iscoroutine(result):
                result.close()
                raise TypeError(
                    f"{assignment.handler} is a plain function that returned a coroutine. "
                    "Make it an `async def`, and await the call."
                )

    def _handler_for(self, assignment: Assignment) -> Handler:
        """The one of that name. After a change of code, any that the events would wake."""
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
        most = min(_TRACEBACK_CHARS, self._connection.welcome.limits.value_bytes // 8)
        return text if len(text) <= most else f"{text[: most // 2]}\n…\n{text[-most // 2 :]}"

    async def _report(self, ending: EndTask) -> None:
        try:
            await self._connection.call_to_the_end(ending)
        except LeaseLost:
            logger.warning('Agent "%s" had lost %s before it ended', self._name, ending.id)
        except BlackboardError as error:
            logger.warning("%s will run again, since its end was not stored: %s", ending.id, error)


def _would_wake(handler: Handler, assignment: Assignment) -> bool:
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
    """A handler may also let out the cancellation of something that it awaited: a failure."""
    return (
        not isinstance(error, Exception)
        and anyio.current_effective_deadline() <= anyio.current_time()
    )
