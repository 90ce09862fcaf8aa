"""One attempt of an action: stores its intent, calls its function, and stores the outcome."""

import inspect
import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import anyio
import anyio.from_thread
import anyio.lowlevel

from blackboard.client.connection import SHUTDOWN_TIMEOUT
from blackboard.client.runs.encoding.encoder import Encoded
from blackboard.client.runs.lease import RunLease, describe_error
from blackboard.client.runs.results import ResultCodec
from blackboard.client.sync_bridge import _calling_thread_jobs, call_user, in_thread, require_ran
from blackboard.model.errors import (
    ActionFailed,
    BlackboardError,
    InvalidInput,
    LeaseLost,
    RateLimited,
    RunCancelled,
    Unavailable,
)
from blackboard.model.fields import MAX_SECONDS
from blackboard.model.operations.runs.execution import ActionAnswer, BeginAction, EndAction
from blackboard.model.retry_after import retry_seconds
from blackboard.model.runs import Action

logger = logging.getLogger("blackboard.client")

_RESEND_DELAY = 0.5


class ActionAttempt:
    """A context manager. A plain function takes one of `threads` before its time-out starts."""

    def __init__(
        self,
        lease: RunLease,
        intent: BeginAction,
        function: Callable[[str], Any],
        codec: ResultCodec,
        threads: anyio.Semaphore,
    ) -> None:
        self._lease = lease
        self._intent = intent
        self._function = function
        self._codec = codec
        self._threads = threads
        self._needs_thread = (
            not inspect.iscoroutinefunction(function) and _calling_thread_jobs.get() is None
        )
        self._thread_slot = ExitStack()
        self._deadline = self._backoff = 0.0
        self.error: BaseException | None = None
        self.has_started = False
        self.is_running = False
        """A plain function cannot be stopped, and may go on after its time-out."""
        self._lock = threading.Lock()
        self._is_abandoned = False
        self._end_request: EndAction | None = None

    async def __aenter__(self) -> "ActionAttempt":
        if self._needs_thread:
            await self._threads.acquire()
            self._thread_slot.callback(self._threads.release)
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._thread_slot.close()

    @property
    def result(self) -> Encoded | None:
        """What its function returned, as it was sent to be stored."""
        end = self._end_request
        is_success = end is not None and end.state == "succeeded"
        return Encoded(end.result, end.types, end.hidden) if end and is_success else None

    async def begin(self) -> ActionAnswer:
        """Asks to start. The answer is empty after an outage, and the caller should ask again.

        A request without an answer may have stored the intent, so that is withdrawn.
        """
        self._deadline = time.monotonic() + self._intent.timeout
        try:
            return await self._lease.call(self._intent)
        except (Unavailable, LeaseLost, RunCancelled) as error:
            with suppress(BlackboardError):
                await self._store_until_accepted(self._abandon(None))
            if isinstance(error, Unavailable) and self._lease.connection._fatal_error is None:
                return ActionAnswer()
            raise
        except anyio.get_cancelled_exc_class():
            await self._store_once(self._abandon(None))
            raise

    async def run(self, key: str, backoff: float) -> Action:
        """Calls the function. `backoff` is the wait after a failure with no `retry_after`."""
        self._backoff = backoff
        # Past its deadline, it could land after someone had verified that it did not happen.
        if (seconds := self._deadline - time.monotonic()) > 0:
            try:
                with anyio.move_on_after(seconds):
                    await self._call(key)
            except BaseException as error:
                await self._store_once(self._abandon(describe_error(error)))
                raise
        self._thread_slot.close()
        request = self._abandon(f"It did not end within {self._intent.timeout:g} s.")
        if not self.has_started and self.error is None:
            self._set_outcome(
                ActionFailed("Its time-out passed before it could start, so it did not.")
            )
        return await self._store_until_accepted(self._end_request or request)

    async def _call(self, key: str) -> None:
        try:
            if inspect.iscoroutinefunction(self._function):
                self.has_started = True
                return self._set_outcome(None, await self._function(key))
            call = partial(self._in_thread, key, anyio.lowlevel.current_token())
            if self._needs_thread:
                result = await in_thread(call, anyio.CapacityLimiter(math.inf))
                self._thread_slot.close()
                result = require_ran(await result) if inspect.isawaitable(result) else result
            else:
                result = await call_user(call)
            if self._end_request is None and self.has_started:
                self._set_outcome(None, result)
        except Exception as error:
            self._set_outcome(error if self.has_started else ActionFailed(describe_error(error)))

    def _in_thread(self, key: str, loop: anyio.lowlevel.EventLoopToken) -> Any:
        with self._lock:
            if self._is_abandoned or time.monotonic() > self._deadline:
                return None
            self.has_started = self.is_running = True
        try:
            try:
                if inspect.isawaitable(result := require_ran(self._function(key))):
                    return result
                request = self._end_request_for(None, result)
            except Exception as error:
                request = self._end_request_for(error)
            with self._lock:
                self._end_request, is_late = request, self._is_abandoned
            if is_late:
                self._store_late(request, loop)
        finally:
            self.is_running = False
        return None

    def _abandon(self, reason_if_unknown: str | None) -> EndAction:
        """Keeps the function from starting, and returns what is known of the outcome."""
        with self._lock:
            self._is_abandoned = True
            if self._end_request is not None:
                return self._end_request
            if not self.has_started:
                return self._request(state="failed", error="Its function was never called.")
            return self._request(state="unknown", error=reason_if_unknown)

    def _store_late(self, request: EndAction, loop: anyio.lowlevel.EventLoopToken) -> None:
        try:
            anyio.from_thread.run(self._store_until_accepted, request, token=loop)
        except Exception as error:
            logger.warning('Action "%s" ended too late to be stored: %s', request.name, error)

    async def _store_once(self, request: EndAction) -> None:
        """For a caller that is being cancelled, and so cannot wait for a server."""
        with anyio.move_on_after(SHUTDOWN_TIMEOUT, shield=True), suppress(BlackboardError):
            await self._lease.call(request)

    async def _store_until_accepted(self, request: EndAction) -> Action:
        """Only this process knows the outcome, so it waits for the server however long it takes."""
        while True:
            try:
                return await self._lease.call_despite_cancellation(request)
            except (Unavailable, RateLimited) as error:
                if self._lease.connection._fatal_error is not None:
                    raise
                logger.warning('Action "%s" waits to store its outcome: %s', request.name, error)
            await anyio.sleep(_RESEND_DELAY)

    def _set_outcome(self, error: Exception | None, result: Any = None) -> None:
        self._end_request = self._end_request_for(error, result)

    def _end_request_for(self, error: Exception | None, result: Any = None) -> EndAction:
        self.error = error
        if isinstance(error, ActionFailed):
            seconds = retry_seconds(error.retry_after)
            return self._request(
                state="failed",
                error=describe_error(str(error) or error),
                status_code=_status_code(error.status_code),
                retry_after=self._backoff or None if seconds is None else min(seconds, MAX_SECONDS),
            )
        if error is not None:
            return self._request(
                state="unknown",
                error=describe_error(error),
                status_code=_status_code(getattr(error, "status_code", None)),
                retry_after=self._backoff or None,
            )
        try:
            return self._request(state="succeeded", **self._codec.encode(result)._asdict())
        except InvalidInput as invalid:
            # The effect has happened, so it is a success even if its result cannot be stored.
            self.error = invalid
            return self._request(state="succeeded", error=describe_error(invalid))

    def _request(self, **outcome: Any) -> EndAction:
        intent = self._intent
        fields = {"run": intent.run, "name": intent.name, "attempt": intent.attempt, **outcome}
        return EndAction.parse(fields, self._lease.connection.welcome.limits)


def _status_code(code: Any) -> int | str | None:
    if isinstance(code, int) and abs(code) < 2**32:
        return int(code)
    return None if code is None else describe_error(str(code))[:64].strip() or None
