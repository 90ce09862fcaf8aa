"""One attempt of an action: calls its function, and stores the outcome."""

import inspect
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
import anyio.from_thread
import anyio.lowlevel

from blackboard.client.runs.lease import RunLease, describe_error
from blackboard.client.runs.results import ResultCodec, to_json_value
from blackboard.client.sync_bridge import call_user
from blackboard.model.errors import ActionFailed, BlackboardError, InvalidInput
from blackboard.model.fields import MAX_SECONDS
from blackboard.model.operations.runs.execution import BeginAction, EndAction
from blackboard.model.runs import Action

logger = logging.getLogger("blackboard.client")


class ActionAttempt:
    """Its intent is already stored. `backoff` is the wait after a failure with no `retry_after`."""

    def __init__(
        self, lease: RunLease, intent: BeginAction, function: Callable[[str], Any], backoff: float
    ) -> None:
        self._lease = lease
        self._intent = intent
        self._function = function
        self._backoff = backoff
        self.error: BaseException | None = None
        self.is_running = False
        """A plain function cannot be stopped, and may go on after its time-out."""
        self._lock = threading.Lock()
        self._is_abandoned = False
        self._end_request: EndAction | None = None

    async def run(self, key: str, seconds: float) -> Action:
        """Calls the function for at most `seconds`, and stores how it ended."""
        if seconds <= 0:
            # Sent now, it could land after someone had verified that it did not happen.
            self._set_outcome(
                ActionFailed("Its time-out passed before it could start, so it did not.")
            )
        else:
            try:
                with anyio.move_on_after(seconds):
                    await self._call(key)
            except BaseException as error:
                with suppress(BlackboardError):
                    await self._store(describe_error(error))
                raise
        return await self._store(f"It did not end within {self._intent.timeout:g} s.")

    async def _call(self, key: str) -> None:
        try:
            if inspect.iscoroutinefunction(self._function):
                self._set_outcome(None, await self._function(key))
            else:
                result = await call_user(self._in_thread, key, anyio.lowlevel.current_token())
                if self._end_request is None:
                    self._set_outcome(None, result)
        except Exception as error:
            self._set_outcome(error)

    def _in_thread(self, key: str, loop: anyio.lowlevel.EventLoopToken) -> Any:
        with self._lock:
            if self._is_abandoned:
                return None
            self.is_running = True
        try:
            try:
                if inspect.isawaitable(result := self._function(key)):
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

    def _store_late(self, request: EndAction, loop: anyio.lowlevel.EventLoopToken) -> None:
        try:
            anyio.from_thread.run(self._lease.call_despite_cancellation, request, token=loop)
        except Exception as error:
            logger.warning('Action "%s" ended too late to be stored: %s', request.name, error)

    async def _store(self, reason_if_unknown: str) -> Action:
        with self._lock:
            self._is_abandoned = True
            request = self._end_request or self._request(state="unknown", error=reason_if_unknown)
        return await self._lease.call_despite_cancellation(request)

    def _set_outcome(self, error: Exception | None, result: Any = None) -> None:
        self._end_request = self._end_request_for(error, result)

    def _end_request_for(self, error: Exception | None, result: Any = None) -> EndAction:
        self.error = error
        if isinstance(error, ActionFailed):
            return self._request(
                state="failed",
                error=describe_error(str(error) or error),
                status_code=_status_code(error.status_code),
                retry_after=_retry_seconds(error.retry_after, self._backoff or None),
            )
        if error is not None:
            return self._request(
                state="unknown",
                error=describe_error(error),
                status_code=_status_code(getattr(error, "status_code", None)),
                retry_after=self._backoff or None,
            )
        try:
            return self._request(state="succeeded", result=self._encode(result))
        except InvalidInput as invalid:
            # The effect has happened, so it is a success even if its result cannot be stored.
            self.error = invalid
            return self._request(state="succeeded", error=describe_error(invalid))

    def _encode(self, result: Any) -> Any:
        try:
            return ResultCodec(self._function).encode(result)
        except InvalidInput:
            return to_json_value(result)

    def _request(self, **outcome: Any) -> EndAction:
        intent = self._intent
        fields = {"run": intent.run, "name": intent.name, "attempt": intent.attempt, **outcome}
        return EndAction.parse(fields, self._lease.connection.welcome.limits)


def _status_code(code: Any) -> int | str | None:
    if isinstance(code, int) and abs(code) < 2**32:
        return int(code)
    return None if code is None else describe_error(str(code))[:64].strip() or None


def _retry_seconds(given: Any, default: float | None) -> float | None:
    """Parses a retry delay. It often comes straight from a header, so it may be text or invalid."""
    try:
        return min(max(0.0, float(given)), MAX_SECONDS)
    except (TypeError, ValueError):
        return default
