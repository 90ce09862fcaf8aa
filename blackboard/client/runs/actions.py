"""Actions: effects on the outside world, never repeated while their outcome is unknown."""

import random
import re
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from blackboard.client.runs.attempts import ActionAttempt
from blackboard.client.runs.lease import RunLease, describe_error
from blackboard.client.runs.results import ResultCodec, to_json_value
from blackboard.client.sync_bridge import call_user
from blackboard.model.errors import ActionFailed, ActionUnknown, InvalidInput
from blackboard.model.operations.runs.execution import ActionAnswer, BeginAction, VerifyAction
from blackboard.model.runs import Action

Rate = float | str | tuple[float, float | timedelta]

_MIN_BACKOFF, _MAX_BACKOFF = 0.2, 60.0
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


class ActionRunner:
    def __init__(self, lease: RunLease) -> None:
        self._lease = lease
        self._in_flight: set[str] = set()
        self._done: set[str] = set()
        self._timed_out: dict[str, ActionAttempt] = {}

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
            action = await self._run_until_success(call)
        finally:
            self._in_flight.remove(name)
        if call.intent.to is None:
            self._done.add(name)
        try:
            return ResultCodec(call.function).decode(action.result)
        except InvalidInput:
            # `verify`, or a person, gave a result of another shape.
            return action.result

    async def _run_until_success(self, call: ActionCall) -> Action:
        made = 0
        cause: BaseException | None = None
        while True:
            intent = call.intent.model_copy(
                update={**self._lease.fields, "attempt": secrets.token_hex(12), "made": made}
            )
            requested_at = time.monotonic()
            answer = await self._lease.call(intent)
            if answer.delay is not None:
                await self._lease.wait_for_retry(answer.delay)
                continue
            assert answer.action is not None
            action, made = answer.action, answer.made
            if answer.verdict == "go":
                made += 1
                seconds_left = intent.timeout - (time.monotonic() - requested_at)
                action, cause = await self._attempt(call, intent, action, seconds_left, made)
            elif answer.verdict == "unknown":
                action = await self._verify(call, action, cause)
            elif answer.verdict == "failed":
                raise _failed_error(answer, cause)
            if action.state == "succeeded":
                return action

    async def _attempt(
        self, call: ActionCall, intent: BeginAction, action: Action, seconds: float, made: int
    ) -> tuple[Action, BaseException | None]:
        backoff = min(_MIN_BACKOFF * 2 ** min(made - 1, 20), _MAX_BACKOFF)
        backoff *= random.uniform(0.5, 1) if made < intent.attempts else 0
        attempt = ActionAttempt(self._lease, intent, call.function, backoff)
        try:
            with self._lease.action_in_flight():
                action = await attempt.run(action.key, seconds)
        finally:
            if attempt.is_running:
                self._timed_out[intent.name] = attempt
        if action.state == "succeeded" and isinstance(attempt.error, InvalidInput):
            attempt.error.add_note(f'Action "{intent.name}" has succeeded, without its result.')
            raise attempt.error
        return action, attempt.error

    async def _verify(
        self, call: ActionCall, action: Action, cause: BaseException | None
    ) -> Action:
        if call.verify is None or self._lease.is_finished:
            raise _unknown_error(action, action.error or "It did not end.") from cause
        timed_out = self._timed_out.get(action.name)
        was_running = timed_out is not None and timed_out.is_running
        try:
            found = to_json_value(await call_user(call.verify, action.key))
        except Exception as error:
            raise _unknown_error(action, f"verify failed: {describe_error(error)}") from error
        if found is False:
            raise _unknown_error(
                action, 'verify gave False; it must give None for "it did not happen".'
            )
        if found is None and was_running and timed_out is not None and timed_out.is_running:
            raise _unknown_error(action, "Its function is still running past its time-out.")
        request = VerifyAction.of(**self._lease.fields, name=action.name, result=found)
        return await self._lease.call(request)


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


def _unknown_error(action: Action, reason: str) -> ActionUnknown:
    return ActionUnknown(
        f'Nothing tells whether action "{action.name}" of run "{action.run}" happened, so it is '
        f"not sent again. {reason.rstrip('.')}. Look at the destination, then call resolve_action "
        "or `blackboard runs resolve`.",
        run=action.run,
        name=action.name,
        key=action.key,
    )
