"""The decorators with which an agent declares what wakes it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, TypeVar

from blackboard.client.agents.task import RunId
from blackboard.model.errors import InvalidInput, WrongState
from blackboard.model.triggers import Trigger

F = TypeVar("F", bound=Callable[..., Any])
Serial = bool | Literal["subject", "topic", "all"]


class _AnyValue:
    def __repr__(self) -> str:
        return "ANY"


ANY: Any = _AnyValue()
"""No filter on the value. `None` would be a filter for null."""


@dataclass(frozen=True, slots=True)
class Handler:
    trigger: Trigger
    function: Callable[..., Any]
    run: RunId


def _condition(given: str | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(given, str):
        return {"type": given}
    if not isinstance(given, Mapping):
        raise InvalidInput(
            'A condition is an event type, or a dict such as {"type": "finding.promoted", '
            '"attribute": "status"}.',
            field="conditions",
        )
    fields = dict(given)
    if (value := fields.pop("value", ANY)) is not ANY:
        fields["values"] = [value]
    return fields


class Declaring:
    def __init__(self) -> None:
        self._handlers: list[Handler] = []
        self._running = 0

    def on(
        self,
        type: str,
        *,
        namespace: str | None = None,
        subject: str | None = None,
        attribute: str | None = None,
        source: str | None = None,
        value: Any = ANY,
        min_confidence: float | None = None,
        priority: int = 0,
        batch: int | None = None,
        within: float | timedelta | None = None,
        latest_only: bool = False,
        serial: Serial = False,
        max_rounds: int = 3,
        own_writes: bool = False,
        run: RunId = None,
    ) -> Callable[[F], F]:
        """Runs the function, with a `Task`, for each event that passes. Text filters take `*`.

        - `priority`: higher goes first.
        - `batch`, `within`: one task for that many events, or for those of that long.
        - `latest_only`: a newer event on the topic takes the place of one that has not started.
        - `serial`: one task at a time and in order, for each subject; or "topic", or "all".
        - `max_rounds`: how often one line of causes may wake the agent on one topic.
        - `own_writes`: the agent's own writes wake it too.
        - `run`: the id of `task.run`, or a function from the event to it.
        """
        condition = {
            "type": type,
            "namespace": namespace,
            "subject": subject,
            "attribute": attribute,
            "source": source,
            "value": value,
            "min_confidence": min_confidence,
        }
        return self._declare(
            run,
            conditions=[_condition(condition)],
            priority=priority,
            batch=batch,
            within=within,
            latest_only=latest_only,
            serial=serial,
            max_rounds=max_rounds,
            own_writes=own_writes,
        )

    def on_all(
        self,
        *conditions: str | Mapping[str, Any],
        within: float | timedelta | None = None,
        priority: int = 0,
        latest_only: bool = False,
        serial: Serial = False,
        max_rounds: int = 3,
        own_writes: bool = False,
        run: RunId = None,
    ) -> Callable[[F], F]:
        """Runs the function once every condition has been met on one subject, `within` that long.

        A condition is an event type, or a dict of `type` and the filters of `on`.
        """
        return self._declare(
            run,
            conditions=[_condition(condition) for condition in conditions],
            within=within if len(conditions) > 1 else None,
            priority=priority,
            latest_only=latest_only,
            serial=serial,
            max_rounds=max_rounds,
            own_writes=own_writes,
        )

    def every(
        self,
        when: float | timedelta | str | None = None,
        /,
        *,
        interval: float | timedelta | None = None,
        cron: str | None = None,
        tz: str = "UTC",
        priority: int = 0,
        run: RunId = None,
    ) -> Callable[[F], F]:
        """Runs the function at an interval, or by a cron line in the time zone `tz`.

        Ticks never overlap, and those that were missed fold into one.
        """
        schedule: dict[str, Any] = {"interval": interval, "cron": cron, "tz": tz}
        if when is not None:
            schedule["cron" if isinstance(when, str) else "interval"] = when
        return self._declare(run, schedule=schedule, priority=priority, serial="all")

    def _declare(self, run: RunId, *, serial: Serial = False, **fields: Any) -> Callable[[F], F]:
        scope = "subject" if serial is True else serial or None
        unnamed = Trigger.of(handler="unnamed", serial=scope, **fields)

        def decorate(function: F) -> F:
            if self._running:
                raise WrongState(
                    "The agent is running, and has stored its triggers. Declare them all before."
                )
            trigger = unnamed.model_copy(update={"handler": self._name_for(function)})
            self._handlers.append(Handler(trigger, function, run))
            return function

        return decorate

    def _name_for(self, function: Callable[..., Any]) -> str:
        taken = {handler.trigger.handler: handler.function for handler in self._handlers}
        name = stem = str(getattr(function, "__name__", type(function).__name__))[:200]
        number = len(taken)
        while taken.get(name, function) is not function:
            name, number = f"{stem}#{number}", number + 1
        return name
