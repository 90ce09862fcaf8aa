"""Actions: effects on the outside world, which are never repeated on a guess."""

import random
import re
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from blackboard.client.blocking import call_user
from blackboard.client.runs.attempts import Attempt
from blackboard.client.runs.holder import Holder, described
from blackboard.client.runs.results import Form, plain
from blackboard.model.errors import ActionFailed, ActionUnknown, InvalidInput
from blackboard.model.operations.runs.execution import ActionAnswer, BeginAction, VerifyAction
from blackboard.model.runs import Action

Rate = float | str | tuple[float, float | timedelta]

_FIRST_BACKOFF, _LONGEST_BACKOFF = 0.2, 60.0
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
    """Seconds between attempts, from `2` (a second), `"30/minute"` or `(30, 60)`."""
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
class Wanted:
    intent: BeginAction
    function: Callable[[str], Any]
    verify: Callable[[str], Any] | None


class Actions:
    def __init__(self, holder: Holder) -> None:
        self._holder = holder
        self._under_way: set[str] = set()
        self._done: set[str] = set()
        self._overdue: dict[str, Attempt] = {}

    async def run(self, wanted: Wanted) -> Any:
        name = wanted.intent.name
        # With a recipient the repeat is checked to be the same effect. Without, it may be a slip.
        if name in self._under_way or name in self._done:
            raise InvalidInput(
                f'Run "{self._holder.id}" has used the action name "{name}" already, and would not '
                "do it again. Give each effect its own name; in a loop, put the item's id in it.",
                field="name",
            )
        self._under_way.add(name)
        try:
            await self._holder.take()
            action = await self._succeeded(wanted)
        finally:
            self._under_way.remove(name)
        if wanted.intent.to is None:
            self._done.add(name)
        try:
            return Form(wanted.function).read(action.result)
        except InvalidInput:
            # `verify`, or a person, gave a result of another shape.
            return action.result

    async def _succeeded(self, wanted: Wanted) -> Action:
        made = 0
        cause: BaseException | None = None
        while True:
            intent = wanted.intent.model_copy(
                update={**self._holder.held, "attempt": secrets.token_hex(12), "made": made}
            )
            asked = time.monotonic()
            answer = await self._holder.call(intent)
            if answer.delay is not None:
                await self._holder.sit_out(answer.delay)
                continue
            assert answer.action is not None
            action, made = answer.action, answer.made
            if answer.verdict == "go":
                made += 1
                left = intent.timeout - (time.monotonic() - asked)
                action, cause = await self._attempt(wanted, intent, action, left, made)
            elif answer.verdict == "unknown":
                action = await self._verified(wanted, action, cause)
            elif answer.verdict == "failed":
                raise _failure(answer, cause)
            if action.state == "succeeded":
                return action

    async def _attempt(
        self, wanted: Wanted, intent: BeginAction, action: Action, seconds: float, made: int
    ) -> tuple[Action, BaseException | None]:
        backoff = min(_FIRST_BACKOFF * 2 ** min(made - 1, 20), _LONGEST_BACKOFF)
        backoff *= random.uniform(0.5, 1) if made < intent.attempts else 0
        attempt = Attempt(self._holder, intent, wanted.function, backoff)
        try:
            with self._holder.effect():
                action = await attempt.make(action.key, seconds)
        finally:
            if attempt.is_running:
                self._overdue[intent.name] = attempt
        if action.state == "succeeded" and isinstance(attempt.error, InvalidInput):
            attempt.error.add_note(f'Action "{intent.name}" has succeeded, without its result.')
            raise attempt.error
        return action, attempt.error

    async def _verified(
        self, wanted: Wanted, action: Action, cause: BaseException | None
    ) -> Action:
        if wanted.verify is None or self._holder.is_finished:
            raise _doubt(action, action.error or "It did not end.") from cause
        overdue = self._overdue.get(action.name)
        was_running = overdue is not None and overdue.is_running
        try:
            found = plain(await call_user(wanted.verify, action.key))
        except Exception as error:
            raise _doubt(action, f"verify failed: {described(error)}") from error
        if found is False:
            raise _doubt(action, 'verify gave False; it must give None for "it did not happen".')
        if found is None and was_running and overdue is not None and overdue.is_running:
            raise _doubt(action, "Its function is still running past its time-out.")
        request = VerifyAction.of(**self._holder.held, name=action.name, result=found)
        return await self._holder.call(request)


def _failure(answer: ActionAnswer, cause: BaseException | None) -> ActionFailed:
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


def _doubt(action: Action, why: str) -> ActionUnknown:
    return ActionUnknown(
        f'Nothing tells whether action "{action.name}" of run "{action.run}" happened, so it is '
        f"not sent again. {why.rstrip('.')}. Look at the destination, then call resolve_action "
        "or `blackboard runs resolve`.",
        run=action.run,
        name=action.name,
        key=action.key,
    )
