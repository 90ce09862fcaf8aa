"""A run's lease: acquiring it, calling under it, waiting, and releasing it."""

import logging
import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import anyio

from blackboard.client.agents.suspension import Suspended
from blackboard.client.connection import Connection
from blackboard.client.heartbeat import heartbeat_of
from blackboard.model.errors import BlackboardError, LeaseLost, RunBusy, RunCancelled
from blackboard.model.operations.base import Request, TaskLease
from blackboard.model.operations.runs.execution import Delay, DelayableResult
from blackboard.model.operations.runs.leases import ReleaseRun, Taken, TakeRun, WatchRun

logger = logging.getLogger("blackboard.client")

R = TypeVar("R")
A = TypeVar("A", bound=DelayableResult)

_MAX_WATCH_WAIT = 30.0
_MAX_INLINE_WAIT = 1.0
"""A task waits this long in place, since that costs less than running its handler again."""


class RunLease:
    def __init__(
        self,
        connection: Connection,
        task: TaskLease | None,
        *,
        suspend_if_busy: bool = False,
        **options: Any,
    ) -> None:
        self.connection = connection
        self._task = task
        self._suspend_if_busy = suspend_if_busy
        self._request = TakeRun.of(lease=secrets.token_hex(12), **options)
        self.id = self._request.run
        self.taken: Taken | None = None
        self.is_finished = False
        self._may_hold = self._is_released = False
        self._acquiring = anyio.Lock()
        self._renewing = ExitStack()
        self._actions_in_flight: set[anyio.Event] = set()

    async def acquire(self, *, create: bool = True) -> None:
        """Acquires the run, unless this lease already has it."""
        if self._is_released:
            raise LeaseLost(f'You have left run "{self.id}". Enter it again to go on.')
        if self.taken is not None:
            return
        async with self._acquiring:
            if self.taken is None:
                await self._acquire(create)

    async def _acquire(self, create: bool) -> None:
        self._may_hold = True
        try:
            taken = await self.call(self._request.model_copy(update={"create": create}))
        except (RunBusy, RunCancelled) as error:
            self._may_hold = False
            if isinstance(error, RunBusy) and self._suspend_if_busy:
                # The holder wakes this task on release. The delay covers a missed wake-up.
                raise Suspended(error.details.get("retry_after", 0) + _MAX_INLINE_WAIT) from None
            raise
        self._may_hold = taken.state == "taken"
        if taken.state == "taken":
            heartbeat, request = heartbeat_of(self.connection), self._request
            self._renewing.enter_context(
                heartbeat.keep("run", self.id, request.lease, request.seconds)
            )
        if taken.state != "absent":
            self.taken, self.is_finished = taken, taken.state == "finished"

    def mark_finished(self) -> None:
        self.is_finished, self._may_hold = True, False
        self._renewing.close()

    async def release(self, error: BaseException | None, *, done: bool = False) -> None:
        """Releases the run. If the server cannot be told, the lease expires instead."""
        self._is_released = True
        with self._renewing:
            if not self._may_hold:
                return
            request = ReleaseRun.of(**self.fields, **_release_fields(error, done))
            try:
                await self.call_despite_cancellation(request)
            except BlackboardError as cause:
                logger.warning('Run "%s" stays held until its lease ends: %s', self.id, cause)

    @property
    def fields(self) -> dict[str, Any]:
        """The fields that every request under this lease has."""
        return {"run": self.id, "lease": None if self.is_finished else self._request.lease}

    def call(self, request: Request[R]) -> Awaitable[R]:
        return self.connection.call(request, self._task)

    async def call_despite_cancellation(self, request: Request[R]) -> R:
        return await self.connection.call_despite_cancellation(request, self._task)

    async def poll(self, make_request: Callable[[], Request[A]]) -> A:
        """Repeats a request until it is answered, waiting in between as the server says."""
        await self.acquire()
        while (answer := await self.call(make_request())).delay is not None:
            await self.wait_for_retry(answer.delay)
        return answer

    async def wait_for_retry(self, delay: Delay) -> None:
        """Waits until the request is worth repeating. A task that would wait long is suspended."""
        if self._task is not None and (delay.seconds is None or delay.seconds > _MAX_INLINE_WAIT):
            # Suspending cancels concurrent actions, which would leave their outcomes unknown.
            while self._actions_in_flight:
                await next(iter(self._actions_in_flight)).wait()
            raise Suspended(delay.seconds)
        seconds = _MAX_WATCH_WAIT if delay.seconds is None else min(delay.seconds, _MAX_WATCH_WAIT)
        await self.call(WatchRun(run=self.id, revision=delay.revision, wait=seconds))

    @contextmanager
    def action_in_flight(self) -> Iterator[None]:
        """Marks an action as running, which delays suspending or cancelling its task."""
        self._actions_in_flight.add(ended := anyio.Event())
        try:
            yield
        finally:
            self._actions_in_flight.remove(ended)
            ended.set()


def describe_error(error: BaseException | str) -> str:
    """Formats an error as short, valid UTF-8."""
    text = error if isinstance(error, str) else f"{type(error).__name__}: {error}"
    return text.removesuffix(": ")[:2000].encode(errors="replace").decode()


def _release_fields(error: BaseException | None, done: bool) -> dict[str, Any]:
    if error is None:
        return {"how": "done" if done else "open"}
    if isinstance(error, BaseExceptionGroup):
        candidates = [_release_fields(inner, done) for inner in error.exceptions]
        return next((each for each in candidates if each["how"] == "failed"), candidates[0])
    if isinstance(error, Suspended):
        return {"how": "waiting"}
    if isinstance(error, Exception):
        return {"how": "failed", "error": describe_error(error)}
    return {"how": "open"}
