"""A run's lease: acquiring it, calling under it, waiting, and releasing it."""

import hashlib
import logging
import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any, TypeVar

import anyio

from blackboard.client.agents.suspension import MAX_INLINE_WAIT, RunningTask
from blackboard.client.connection import Connection
from blackboard.client.heartbeat import heartbeat_of
from blackboard.model.credentials import mask_credentials
from blackboard.model.errors import BlackboardError, LeaseLost, RunBusy, RunCancelled
from blackboard.model.operations.base import Request, TaskLease
from blackboard.model.operations.runs.execution import (
    AskApproval,
    Delay,
    DelayableResult,
    EndAction,
    Sleep,
    WaitSignal,
)
from blackboard.model.operations.runs.leases import ReleaseRun, Taken, TakeRun, WatchRun
from blackboard.model.operations.tasks import AbandonWaits

logger = logging.getLogger("blackboard.client")

R = TypeVar("R")
A = TypeVar("A", bound=DelayableResult)

_MAX_WATCH_WAIT = 30.0
_WATCH_DELAY = 0.1
"""A task is usually suspended by then, and the server would keep its watch for nothing."""
_BUSY_RETRY_INTERVAL = 0.25


class RunLease:
    def __init__(
        self,
        connection: Connection,
        task: TaskLease | None,
        *,
        wait_if_busy: bool = False,
        **options: Any,
    ) -> None:
        self.connection = connection
        self._task = task
        self._branches = task.branches if isinstance(task, RunningTask) else None
        self._wait_if_busy = wait_if_busy
        self._request = TakeRun.of(lease=secrets.token_hex(12), **options)
        self.id = self._request.run
        self.taken: Taken | None = None
        self.is_finished = False
        self._may_hold = self._is_released = False
        self._acquiring = anyio.Lock()
        self._renewing = ExitStack()

    async def acquire(self, *, create: bool = True) -> None:
        """Acquires the run, unless this lease already has it."""
        while True:
            # `board.run` is entered on a portal, which must not be sent `Interrupted`.
            is_entering = self.taken is None and not self._wait_if_busy
            if self._branches is not None and self._branches.is_fenced and not is_entering:
                await self._branches.refuse()
            if self._is_released:
                raise LeaseLost(f'You have left run "{self.id}". Enter it again to go on.')
            if self.taken is not None:
                return None
            try:
                return await self._acquire(create)
            except RunBusy as error:
                if self._branches is None or not self._wait_if_busy:
                    raise
                # The holder wakes this task on release. The timer covers a missed wake-up.
                seconds = error.details.get("retry_after", 0) + 2 * MAX_INLINE_WAIT
            with self._branches.waiting(seconds):
                await anyio.sleep(_BUSY_RETRY_INTERVAL)

    async def _acquire(self, create: bool) -> None:
        async with self._acquiring:
            if self.taken is None:
                await self._take(self._request.model_copy(update={"create": create}))

    async def _take(self, request: TakeRun) -> None:
        self._may_hold = True
        try:
            taken = await self.connection.call(request, self._task)
        except (RunBusy, RunCancelled):
            self._may_hold = False
            raise
        self._may_hold = taken.state == "taken"
        if taken.state == "taken":
            heartbeat = heartbeat_of(self.connection)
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
            how = _release_fields(error, done)
            if self._branches is not None and self._branches.is_interrupted:
                how = {"how": "waiting" if self._branches.is_suspended else "open"}
            request = ReleaseRun.of(**self.fields, **how)
            try:
                await self.call_despite_cancellation(request)
            except BlackboardError as cause:
                logger.warning('Run "%s" stays held until its lease ends: %s', self.id, cause)

    @property
    def fields(self) -> dict[str, Any]:
        """The fields that every request under this lease has."""
        return {"run": self.id, "lease": None if self.is_finished else self._request.lease}

    def call(self, request: Request[R]) -> Awaitable[R]:
        is_receipt = isinstance(request, EndAction)
        if self._branches is not None and self._branches.is_fenced and not is_receipt:
            return self._branches.refuse()
        return self.connection.call(request, self._task)

    async def call_despite_cancellation(self, request: Request[R]) -> R:
        return await self.connection.call_despite_cancellation(request, self._task)

    async def poll(self, make_request: Callable[[], Request[A]]) -> A:
        """Repeats a request until it is answered, waiting in between as the server says."""
        await self.acquire()
        request = make_request()
        if self._branches is None or not isinstance(request, AskApproval | WaitSignal | Sleep):
            return await self._repeat(request, make_request)
        async with self._branches.asking(_wait_hash(request)):
            return await self._repeat(make_request(), make_request)

    async def _repeat(self, request: Request[A], make_request: Callable[[], Request[A]]) -> A:
        while (answer := await self.call(request)).delay is not None:
            await self.wait_for_retry(answer.delay)
            request = make_request()
        return answer

    async def wait_for_retry(self, delay: Delay) -> None:
        """Waits until the request is worth repeating. A task may be suspended meanwhile."""
        seconds = _MAX_WATCH_WAIT if delay.seconds is None else min(delay.seconds, _MAX_WATCH_WAIT)
        if self._branches is not None and self._branches.is_fenced:
            await self._branches.refuse()
        with self._branches.waiting(delay.seconds) if self._branches else nullcontext():
            if self._branches is not None and seconds > MAX_INLINE_WAIT:
                await anyio.sleep(_WATCH_DELAY)
                seconds -= _WATCH_DELAY
            await self.connection.call(WatchRun(run=self.id, revision=delay.revision, wait=seconds))

    async def save_abandoned_waits(self) -> None:
        """Precedes an effect, so that a wait which lost a race does not win after a crash."""
        if (task := self._task) is None or (branches := self._branches) is None:
            return
        if (waits := await branches.current_abandoned_waits()) != branches.abandoned_waits:
            await self.call(AbandonWaits(id=task.id, lease=task.lease, waits=waits))
            branches.abandoned_waits = waits

    @contextmanager
    def action_in_flight(self) -> Iterator[None]:
        """Marks an action as running, which delays suspending or cancelling its task."""
        if self._branches is not None:
            self._branches.actions_in_flight += 1
        try:
            yield
        finally:
            if self._branches is not None:
                self._branches.actions_in_flight -= 1


def describe_error(error: BaseException | str) -> str:
    """Formats an error as short, valid UTF-8."""
    text = error if isinstance(error, str) else f"{type(error).__name__}: {error}"
    return mask_credentials(text.removesuffix(": "))[:2000].encode(errors="replace").decode()


def _wait_hash(request: Request[Any]) -> str:
    fields = request.model_dump_json(exclude={"lease", "timeout", "duration"})
    return hashlib.sha256(f"{request.operation.name} {fields}".encode()).hexdigest()[:16]


def _release_fields(error: BaseException | None, done: bool) -> dict[str, Any]:
    if error is None:
        return {"how": "done" if done else "open"}
    if isinstance(error, BaseExceptionGroup):
        candidates = [_release_fields(inner, done) for inner in error.exceptions]
        return next((each for each in candidates if each["how"] == "failed"), candidates[0])
    if isinstance(error, Exception):
        return {"how": "failed", "error": describe_error(error)}
    return {"how": "open"}
