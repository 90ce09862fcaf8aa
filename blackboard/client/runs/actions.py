"""Actions: effects on the outside world, never repeated while their outcome is unknown."""

import random
import re
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import anyio

from blackboard.client.runs.arguments import Arguments
from blackboard.client.runs.attempts import ActionAttempt
from blackboard.client.runs.encoding.encoder import Encoded
from blackboard.client.runs.lease import RunLease, describe_error
from blackboard.client.runs.results import ResultCodec
from blackboard.client.sync_bridge import call_user
from blackboard.model.errors import (
    ActionFailed,
    ActionUnknown,
    InvalidInput,
    LeaseLost,
    ReplayMismatch,
    RunCancelled,
)
from blackboard.model.operations.runs.execution import ActionAnswer, BeginAction, VerifyAction
from blackboard.model.runs import Action

Rate = float | str | tuple[float, float | timedelta]

_MIN_BACKOFF, _MAX_BACKOFF = 0.2, 60.0
_MAX_THREADS = 40
_MAX_LATE_STARTS = 2
_REACH_TIMEOUT, _REACH_POLL_INTERVAL = 2.0, 0.05
"""How long a new action waits for a concurrent branch to reach an unknown one."""
_RATE = re.compile(r"([0-9]+(?:\.[0-9]+)?)\s*(?:/|per)\s*([a-z]+)")
_UNITS = {
    name: seconds
    for names, seconds in (
        ("s sec second", 1),
        ("m min minute", 60),
        ("h hour", 3600),
        ("d day", 86_400),
    )
    for name in names.split()
}


def interval_of(rate: Rate | None) -> float | None:
    """Converts `2` (per second), `"30/minute"` or `(30, 60)` to seconds between attempts."""
    match rate:
        case None:
            return None
        case str() if (found := _RATE.fullmatch(rate.strip().lower())) and found[2] in _UNITS:
            return interval_of((float(found[1]), _UNITS[found[2]]))
        case int() | float():
            return interval_of((rate, 1))
        case (count, timedelta() as period):
            return interval_of((count, period.total_seconds()))
        case (int() | float() as count, int() | float() as period) if count > 0 and period > 0:
            return period / count
    raise InvalidInput(
        'rate must be a number a second, text such as "30/minute", or (count, duration).',
        field="rate",
    )


@dataclass
class ActionCall:
    intent: BeginAction
    function: Callable[[str], Any]
    verify: Callable[[str], Any] | None
    arguments: Arguments
    codec: ResultCodec


class ActionRunner:
    def __init__(self, lease: RunLease) -> None:
        self._lease = lease
        self._in_flight: set[str] = set()
        self._done: set[str] = set()
        self._timed_out: dict[str, ActionAttempt] = {}
        self._threads = anyio.Semaphore(_MAX_THREADS, fast_acquire=True)
        self._last_answer_at = 0.0

    async def run(self, call: ActionCall) -> Any:
        name = call.intent.name
        # A repeat with a recipient is checked to be the same effect. Without, it may be a bug.
        if name in self._in_flight or name in self._done:
            raise InvalidInput(
                f'Run "{self._lease.id}" has used the action name "{name}" already, and would not '
                "do it again. Give each effect its own name; in a loop, put the item's id in it.",
                field="name",
            )
        self._in_flight.add(name)
        try:
            await self._lease.acquire()
            await self._lease.save_abandoned_waits()
            action, encoded = await self._run_until_success(call)
        finally:
            self._in_flight.remove(name)
        result = _result_of(call, action, encoded)
        if call.intent.to is None:
            self._done.add(name)
        return result

    async def _run_until_success(self, call: ActionCall) -> tuple[Action, Encoded]:
        made = late_starts = 0
        arguments: str | None = call.arguments.hashes
        cause: BaseException | None = None
        blocked_since: float | None = None
        while True:
            fields = {"attempt": secrets.token_hex(12), "made": made, "arguments": arguments}
            intent = call.intent.model_copy(update={**self._lease.fields, **fields})
            attempt = ActionAttempt(self._lease, intent, call.function, call.codec, self._threads)
            answer, action = await self._attempt(attempt, intent)
            if answer.delay is not None:
                await self._lease.wait_for_retry(answer.delay)
            if action is None:
                continue
            if answer.verdict == "blocked":
                blocked_since = blocked_since or time.monotonic()
                await self._wait_until_reached(intent.name, action, blocked_since)
                continue
            self._last_answer_at = time.monotonic()
            if answer.verdict == "differs":
                call.arguments.require_same(answer.arguments, "action", intent.name, intent.run)
                arguments = answer.arguments
                continue
            made = answer.made
            if answer.verdict == "go":
                # An intent that an outage held up past its time-out does not use up an attempt.
                late_starts += not attempt.has_started
                made += attempt.has_started or late_starts > _MAX_LATE_STARTS
                cause, own = attempt.error, attempt.result
                if own is not None and action.state == "succeeded":
                    is_stored = own.result == action.result
                    return action, own if is_stored else await self._stored_result(intent, own)
            elif answer.verdict == "unknown":
                await self._verify(call, action, cause)
            elif answer.verdict == "failed":
                raise _failed_error(answer, cause)
            elif action.state == "succeeded":
                return action, Encoded(action.result, answer.types, answer.hidden)

    async def _attempt(
        self, attempt: ActionAttempt, intent: BeginAction
    ) -> tuple[ActionAnswer, Action | None]:
        """Makes the attempt if the server allows it. Returns its answer, and the action after."""
        async with attempt:
            with self._lease.action_in_flight():
                answer = await attempt.begin()
                if answer.verdict != "go" or answer.action is None:
                    return answer, answer.action
                backoff = min(_MIN_BACKOFF * 2 ** min(answer.made, 20), _MAX_BACKOFF)
                backoff *= random.uniform(0.5, 1) if answer.made + 1 < intent.attempts else 0
                try:
                    action = await attempt.run(answer.action.key, backoff)
                finally:
                    if attempt.is_running:
                        self._timed_out[intent.name] = attempt
        if action.state == "succeeded" and isinstance(attempt.error, InvalidInput):
            attempt.error.add_note(f'Action "{intent.name}" has succeeded, without its result.')
            raise attempt.error
        return answer, action

    async def _stored_result(self, intent: BeginAction, own: Encoded) -> Encoded:
        """Another attempt's result was stored first. Only the run's holder may read its types."""
        with suppress(LeaseLost, RunCancelled):
            answer = await self._lease.call(intent)
            if answer.verdict == "succeeded" and answer.action is not None:
                return Encoded(answer.action.result, answer.types, answer.hidden)
        return own

    async def _wait_until_reached(self, name: str, unknown: Action, since: float) -> None:
        """Gives other branches time to call the unknown action, while any of them advances."""
        if time.monotonic() - max(since, self._last_answer_at) > _REACH_TIMEOUT:
            raise ActionUnknown(
                f'Action "{name}" was not started: nothing tells whether "{unknown.name}" of run '
                f'"{unknown.run}" happened, and the code has not called it again. If this is its '
                f'new name, pass was="{unknown.name}". Otherwise resolve it first, with '
                "resolve_action or `blackboard runs resolve`.",
                run=unknown.run,
                name=unknown.name,
                key=unknown.key,
            )
        await anyio.sleep(_REACH_POLL_INTERVAL)

    async def _verify(self, call: ActionCall, action: Action, cause: BaseException | None) -> None:
        if call.verify is None or self._lease.is_finished:
            raise _unknown_error(call, action, action.error or "It did not end.") from cause
        timed_out = self._timed_out.get(call.intent.name)
        was_running = timed_out is not None and timed_out.is_running
        try:
            encoded = call.codec.encode(await call_user(call.verify, action.key))
            request = VerifyAction.of(
                **self._lease.fields, name=call.intent.name, **encoded._asdict()
            )
        except Exception as error:
            reason = f"verify failed: {describe_error(error)}"
            raise _unknown_error(call, action, reason) from error
        if request.result is False:
            raise _unknown_error(
                call, action, 'verify gave False; it must give None for "it did not happen".'
            )
        if (
            request.result is None
            and was_running
            and timed_out is not None
            and timed_out.is_running
        ):
            raise _unknown_error(call, action, "Its function is still running past its time-out.")
        await self._lease.call(request)


def _result_of(call: ActionCall, action: Action, encoded: Encoded) -> Any:
    """A result that does not fit the annotation is returned only if the caller's code gave it."""
    try:
        return call.codec.decode(encoded)
    except InvalidInput:
        success = next(attempt for attempt in action.history if attempt.state == "succeeded")
        is_from_code = success.settled_by == "verify" or not (success.settled_by or success.error)
        if is_from_code or not call.codec.has_result:
            return call.codec.rebuild(encoded)
    raise ReplayMismatch(
        f'Action "{call.intent.name}" of run "{action.run}" has succeeded, and has no result that '
        f"fits {call.codec.type_name}. Give it one: call resolve_action with succeeded=True and "
        "`result`, or `blackboard runs resolve --succeeded --result JSON --typed`.",
        run=action.run,
        name=call.intent.name,
        updated=action.updated.isoformat(),
        expected=call.codec.type_name,
    )


def _failed_error(answer: ActionAnswer, cause: BaseException | None) -> ActionFailed:
    if isinstance(cause, ActionFailed):
        return cause
    assert answer.action is not None
    action = answer.action
    failure = ActionFailed(
        f'Action "{action.name}" failed: {action.error}',
        retry_after=answer.seconds,
        status_code=action.status_code,
    )
    failure.__cause__ = cause
    return failure


def _unknown_error(call: ActionCall, action: Action, reason: str) -> ActionUnknown:
    return ActionUnknown(
        f'Nothing tells whether action "{action.name}" of run "{action.run}" happened, so it is '
        f"not sent again. {reason.rstrip('.')}. Look at the destination, then call resolve_action "
        "or `blackboard runs resolve`.",
        run=action.run,
        name=call.intent.name,
        key=action.key,
        updated=action.updated.isoformat(),
        may_retry=call.verify is not None or call.intent.idempotent,
    )
