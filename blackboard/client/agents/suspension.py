"""Suspends a task once every branch of its handler waits, which frees the worker.

A wait always waits in place. A monitor looks at the handlers that have one, and cancels a handler
as a whole when nothing but the end of a wait could make it go on. So no branch sees a wait fail.
"""

import asyncio
import math
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator, Set
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NoReturn, Protocol

import anyio
import anyio.lowlevel
from pydantic import ConfigDict, Field

from blackboard.client.agents.async_branches import (
    AsyncTask,
    awaits_only,
    current_task,
    live_tasks,
    timer_contexts,
)
from blackboard.model.operations.base import TaskLease
from blackboard.model.operations.tasks import MAX_ABANDONED_WAITS

MAX_INLINE_WAIT = 1.0
"""A task waits this long in place, since that costs less than running its handler again."""
CLEANUP_TIMEOUT = 5.0
"""How long a cancelled handler's `finally` blocks may take."""

_MIN_CHECK_INTERVAL, _MAX_CHECK_INTERVAL = 0.01, 0.5
_CALLBACK_ROUNDS = 8

current_branches: ContextVar["Branches | None"] = ContextVar("branches", default=None)
"""Marks a handler's tasks and timers, which inherit it."""


class Interrupted(BaseException):
    """Cancels a plain handler, and any call that a handler makes after its wait was cancelled."""

    def __init__(self) -> None:
        super().__init__("The handler was cancelled, and will be run again. Do not catch this.")


class Threads(Protocol):
    """The threads of a plain handler."""

    def nested_calls(self) -> Set[AsyncTask]: ...

    def all_wait(self) -> bool: ...

    def interrupt(self) -> bool: ...


@dataclass(eq=False, slots=True)
class _Wait:
    task: AsyncTask
    due: float
    is_in_branch: bool
    """False in a task that the handler did not start."""
    has_deadline: bool
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    """Cancelling it makes the wait ask the server again."""


class Branches:
    """One call of a handler, with the tasks and threads that it has started."""

    def __init__(self, monitor: "SuspensionMonitor", abandoned_waits: Iterable[str]) -> None:
        self.threads: Threads | None = None
        self.actions_in_flight = 0
        self.is_interrupted = False
        """The handler was cancelled, so however it ends, it has neither failed nor succeeded."""
        self.is_suspended = False
        self.is_fenced = False
        """A wait was cancelled with the handler. What comes after that wait must not start."""
        self.wakes_at = math.inf
        self.abandoned_waits = sorted(abandoned_waits)
        """The waits that the handler has cancelled, as often as it has, for the server to keep."""
        self._abandoned_before = Counter(self.abandoned_waits)
        self._abandoned: Counter[str] = Counter()
        self._monitor = monitor
        self._root: AsyncTask = None
        self._scope = anyio.CancelScope(shield=True)
        self._waits: set[_Wait] = set()
        self._unanswered: list[str] = []
        self._must_ask_again = False

    @contextmanager
    def running(self) -> Iterator[None]:
        """Runs the handler. Only `interrupt` cancels it."""
        self._root, token = current_task(), current_branches.set(self)
        try:
            with self._scope:
                yield
        finally:
            current_branches.reset(token)
            self._root = None
            if self._waits or self._unanswered:
                self._cancel_leftovers()

    @asynccontextmanager
    async def asking(self, wait: str) -> AsyncIterator[None]:
        """Surrounds an approval, a signal or a sleep, from its first request to its result.

        A wait that lost a race or timed out in an earlier delivery may have ended since.
        The replay must take the same path, so that wait is asked only when nothing else can go on.
        """
        self._unanswered.append(wait)
        try:
            if self._abandoned[wait] < self._abandoned_before[wait]:
                self._must_ask_again = True
                with self.waiting(None):
                    await anyio.sleep_forever()
            yield
        except anyio.get_cancelled_exc_class():
            self._abandoned[wait] += 1
            raise
        else:
            del self._abandoned[wait], self._abandoned_before[wait]
        finally:
            self._unanswered.remove(wait)
            # A run stores only what it waited for last, and drops that when it ends.
            self._must_ask_again = True

    @contextmanager
    def waiting(self, seconds: float | None) -> Iterator[None]:
        """Marks this branch as waiting, for `seconds` at most. The block may be ended early."""
        wait = _Wait(
            current_task(),
            due=math.inf if seconds is None else anyio.current_time() + seconds,
            is_in_branch=current_branches.get() is self,
            has_deadline=anyio.current_effective_deadline() < math.inf,
        )
        self._waits.add(wait)
        self._monitor.watch(self)
        # The wait's own timers are not the handler's.
        token = current_branches.set(None)
        try:
            with wait.scope:
                yield
        finally:
            current_branches.reset(token)
            self._waits.remove(wait)

    async def current_abandoned_waits(self) -> list[str]:
        """What `abandoned_waits` must be before an effect starts."""
        # A wait that has just been cancelled learns of that through callbacks.
        for _ in range(_CALLBACK_ROUNDS if self._unanswered else 0):
            await anyio.lowlevel.checkpoint()
        return sorted((self._abandoned | self._abandoned_before).elements())[:MAX_ABANDONED_WAITS]

    async def refuse(self) -> NoReturn:
        """Stands in for a call once `is_fenced`."""
        await anyio.lowlevel.checkpoint()
        raise Interrupted

    @property
    def has_waits(self) -> bool:
        return bool(self._waits) and self._root is not None and not self.is_interrupted

    def idle_tasks(self, started: Set[AsyncTask]) -> Set[AsyncTask] | None:
        """Returns the handler's tasks if all its branches wait, and for long. Otherwise None."""
        soon = anyio.current_time() + MAX_INLINE_WAIT
        if self.actions_in_flight or any(w.has_deadline or w.due <= soon for w in self._waits):
            return None
        idle = {wait.task for wait in self._waits}
        if self.threads is None:
            tasks = idle | started | {self._root}
        else:
            idle |= self.threads.nested_calls()
            tasks = idle | started
        if not all(task in idle or awaits_only(task, tasks) for task in tasks):
            return None
        return tasks if self.threads is None or self.threads.all_wait() else None

    def suspend(self) -> None:
        if self._must_ask_again:
            self._must_ask_again = False
            self._wake_waits()
            return
        self.is_suspended = True
        self.abandoned_waits = [w for w in self._abandoned.elements() if w not in self._unanswered]
        self.wakes_at = min(wait.due for wait in self._waits)
        self.interrupt()

    def interrupt(self, cleanup: float = CLEANUP_TIMEOUT) -> None:
        """Cancels the handler once, and again and again after `cleanup` seconds."""
        if self._root is None:
            return
        self._scope.deadline = min(self._scope.deadline, anyio.current_time() + cleanup)
        if self.is_interrupted:
            return
        self.is_interrupted = True
        self.is_fenced = bool(self._waits or self._unanswered)
        if self.threads is None and isinstance(self._root, asyncio.Task):
            # A cancel scope would cancel each `await` in a `finally` block too.
            self._root.cancel()
            return
        if self.threads is None or not self.threads.interrupt():
            self._scope.cancel()
        self._wake_waits()

    def _wake_waits(self) -> None:
        for wait in self._waits:
            wait.scope.cancel()

    def _cancel_leftovers(self) -> None:
        """Cancels the waits that have outlived the handler, and the tasks that await them."""
        self.is_fenced = True
        if self.threads is None and isinstance(current_task(), asyncio.Task):
            waiting = {wait.task for wait in self._waits if wait.is_in_branch}
            started = {
                task for task, context in live_tasks() if context.get(current_branches) is self
            }
            for task in waiting | {
                task for task in started if awaits_only(task, waiting | started)
            }:
                if not task.cancelling():
                    task.cancel()
        for wait in self._waits:
            if self.threads is not None or not wait.is_in_branch:
                wait.scope.cancel()


class RunningTask(TaskLease):
    """The lease on a task whose handler runs in this process."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    branches: Branches = Field(exclude=True)


class SuspensionMonitor:
    """Suspends the tasks of one worker. One pass over the event loop serves them all."""

    def __init__(self) -> None:
        self._watched: set[Branches] = set()
        self._has_new_wait = anyio.Event()

    def watch(self, branches: Branches) -> None:
        self._watched.add(branches)
        self._has_new_wait.set()

    async def run(self) -> NoReturn:
        interval = _MIN_CHECK_INTERVAL
        while True:
            interval = min(interval * 2, _MAX_CHECK_INTERVAL)
            with anyio.move_on_after(interval if self._watched else None):
                await self._has_new_wait.wait()
                self._has_new_wait, interval = anyio.Event(), _MIN_CHECK_INTERVAL
            if before := self._find_idle():
                # A branch that has just ended wakes the one that awaits it through callbacks.
                for _ in range(_CALLBACK_ROUNDS):
                    await anyio.lowlevel.checkpoint()
                for branches, tasks in self._find_idle().items():
                    if before.get(branches) == tasks:
                        branches.suspend()

    def _find_idle(self) -> dict[Branches, Set[AsyncTask]]:
        self._watched = {branches for branches in self._watched if branches.has_waits}
        if not self._watched or (timers := timer_contexts()) is None:
            return {}
        # A time-out would start again with each replay, and so never end.
        timed = {context.get(current_branches) for context in timers}
        started: defaultdict[Branches | None, set[AsyncTask]] = defaultdict(set)
        for task, context in live_tasks():
            started[context.get(current_branches)].add(task)
        found = {each: each.idle_tasks(started[each]) for each in self._watched - timed}
        return {branches: tasks for branches, tasks in found.items() if tasks is not None}
