"""One attempt of an action: calling its function, and saying how that ended."""

import inspect
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
import anyio.from_thread
import anyio.lowlevel

from blackboard.client.blocking import call_user
from blackboard.client.runs.holder import Holder, described
from blackboard.client.runs.results import Form, plain
from blackboard.model.errors import ActionFailed, BlackboardError, InvalidInput
from blackboard.model.fields import MAX_SECONDS
from blackboard.model.operations.runs.execution import BeginAction, EndAction
from blackboard.model.runs import Action

logger = logging.getLogger("blackboard.client")


class Attempt:
    """Its intent is stored already. `backoff` is the wait after a failure that names none."""

    def __init__(
        self, holder: Holder, intent: BeginAction, function: Callable[[str], Any], backoff: float
    ) -> None:
        self._holder = holder
        self._intent = intent
        self._function = function
        self._backoff = backoff
        self.error: BaseException | None = None
        self.is_running = False
        """A plain function cannot be stopped, and may go on after its time-out."""
        self._lock = threading.Lock()
        self._is_abandoned = False
        self._ending: EndAction | None = None

    async def make(self, key: str, seconds: float) -> Action:
        """Calls the function for at most `seconds`, and stores how it ended."""
        if seconds <= 0:
            # Sent now, it could land after someone had verified that it did not happen.
            self._ended(ActionFailed("Its time-out passed before it could start, so it did not."))
        else:
            try:
                with anyio.move_on_after(seconds):
                    await self._call(key)
            except BaseException as error:
                with suppress(BlackboardError):
                    await self._store(described(error))
                raise
        return await self._store(f"It did not end within {self._intent.timeout:g} s.")

    async def _call(self, key: str) -> None:
        try:
            if inspect.iscoroutinefunction(self._function):
                self._ended(None, await self._function(key))
            else:
                result = await call_user(self._in_thread, key, anyio.lowlevel.current_token())
                if self._ending is None:
                    self._ended(None, result)
        except Exception as error:
            self._ended(error)

    def _in_thread(self, key: str, loop: anyio.lowlevel.EventLoopToken) -> Any:
        with self._lock:
            if self._is_abandoned:
                return None
            self.is_running = True
        try:
            try:
                if inspect.isawaitable(result := self._function(key)):
                    return result
                ending = self._ending_for(None, result)
            except Exception as error:
                ending = self._ending_for(error)
            with self._lock:
                self._ending, is_late = ending, self._is_abandoned
            if is_late:
                self._store_late(ending, loop)
        finally:
            self.is_running = False
        return None

    def _store_late(self, ending: EndAction, loop: anyio.lowlevel.EventLoopToken) -> None:
        try:
            anyio.from_thread.run(self._holder.call_to_the_end, ending, token=loop)
        except Exception as error:
            logger.warning('Action "%s" ended too late to be stored: %s', ending.name, error)

    async def _store(self, why_unknown: str) -> Action:
        with self._lock:
            self._is_abandoned = True
            ending = self._ending or self._request(state="unknown", error=why_unknown)
        return await self._holder.call_to_the_end(ending)

    def _ended(self, error: Exception | None, result: Any = None) -> None:
        self._ending = self._ending_for(error, result)

    def _ending_for(self, error: Exception | None, result: Any = None) -> EndAction:
        self.error = error
        if isinstance(error, ActionFailed):
            return self._request(
                state="failed",
                error=described(str(error) or error),
                status_code=_status_code(error.status_code),
                retry_after=_retry_seconds(error.retry_after, self._backoff or None),
            )
        if error is not None:
            return self._request(
                state="unknown",
                error=described(error),
                status_code=_status_code(getattr(error, "status_code", None)),
                retry_after=self._backoff or None,
            )
        try:
            return self._request(state="succeeded", result=self._stored(result))
        except InvalidInput as refusal:
            # The effect has happened, and a result that cannot be kept must not put that in doubt.
            self.error = refusal
            return self._request(state="succeeded", error=described(refusal))

    def _stored(self, result: Any) -> Any:
        try:
            return Form(self._function).stored(result)
        except InvalidInput:
            return plain(result)

    def _request(self, **how: Any) -> EndAction:
        intent = self._intent
        fields = {"run": intent.run, "name": intent.name, "attempt": intent.attempt, **how}
        return EndAction.parse(fields, self._holder.connection.welcome.limits)


def _status_code(code: Any) -> int | str | None:
    if isinstance(code, int) and abs(code) < 2**32:
        return int(code)
    return None if code is None else described(str(code))[:64].strip() or None


def _retry_seconds(given: Any, otherwise: float | None) -> float | None:
    """It often comes straight from a header, so it may be text, or nonsense."""
    try:
        return min(max(0.0, float(given)), MAX_SECONDS)
    except (TypeError, ValueError):
        return otherwise
