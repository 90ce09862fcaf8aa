"""The decorators with which an agent declares what wakes it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, TypeVar

from blackboard.client.agents.task import RunId
from blackboard.client.sync_bridge import require_function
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
class TaskHandler:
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


class TriggerDecorators:
    def __init__(self) -> None:
        self._handlers: list[TaskHandler] = []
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
        while_promoted: bool = False,
        run: RunId = None,
    ) -> Callable[[F], F]:
        """Declares a handler that runs for each matching event. In a pattern, `*` matches any text.

        Args:
            type: An event type, or a pattern of them.
            namespace: Only namespaces that match this pattern.
            subject: Only subjects that match this pattern.
            attribute: Only attributes that match this pattern.
            source: Only sources that match this pattern.
            value: Only this value, matched as findings are. `None` means null.
            min_confidence: Only events with at least this confidence.
            priority: Tasks with a higher priority start first.
            batch: Make one task of this many events.
            within: Start a batch this long after its first event, even if it is not full.
            latest_only: A newer event on the topic replaces one whose task has not started.
            serial: Run tasks one at a time, in order: for each subject if true, or for each
                `"topic"`, or `"all"`.
            max_rounds: How often one chain of causes may wake the agent on one topic.
            own_writes: The agent's own writes wake it too.
            while_promoted: Drop the task if its finding is demoted before it starts.
            run: The id of `task.run`, or a function from the event to that id.

        Returns:
            A decorator for a sync or async function that takes a `Task`.

        Raises:
            InvalidInput: If an argument cannot be used.
            WrongState: If the agent is already running.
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
            while_promoted=while_promoted,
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
        while_promoted: bool = False,
        run: RunId = None,
    ) -> Callable[[F], F]:
        """Declares a handler that runs once every condition has been met on one subject.

        Args:
            *conditions: Each is an event type, or a dict of `type` and the filters of `on`.
            within: The conditions must all be met within this time.
            priority: Tasks with a higher priority start first.
            latest_only: A newer event on the topic replaces one whose task has not started.
            serial: Run tasks one at a time, in order: for each subject if true, or for each
                `"topic"`, or `"all"`.
            max_rounds: How often one chain of causes may wake the agent on one topic.
            own_writes: The agent's own writes wake it too.
            while_promoted: Drop the task if its finding is demoted before it starts.
            run: The id of `task.run`, or a function from the event to that id.

        Returns:
            A decorator for a sync or async function that takes a `Task`.

        Raises:
            InvalidInput: If an argument cannot be used.
            WrongState: If the agent is already running.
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
            while_promoted=while_promoted,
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
        """Declares a handler that runs on a schedule.

        Ticks never overlap, and missed ticks are merged into one.

        Args:
            when: Short for `cron` if it is text, and otherwise for `interval`.
            interval: The time between ticks.
            cron: A cron expression, such as `"0 9 * * MON"`.
            tz: The time zone of `cron`, such as `"Europe/Berlin"`.
            priority: Tasks with a higher priority start first.
            run: The id of `task.run`, or a function from the event to that id.

        Returns:
            A decorator for a sync or async function that takes a `Task`.

        Raises:
            InvalidInput: If an argument cannot be used.
            WrongState: If the agent is already running.
        """
        schedule: dict[str, Any] = {"interval": interval, "cron": cron, "tz": tz}
        if when is not None:
            schedule["cron" if isinstance(when, str) else "interval"] = when
        return self._declare(run, schedule=schedule, priority=priority, serial="all")

    def _declare(self, run: RunId, *, serial: Serial = False, **fields: Any) -> Callable[[F], F]:
        scope = "subject" if serial is True else serial or None
        unnamed = Trigger.of(handler="unnamed", serial=scope, **fields)
        if unnamed.schedule is not None:
            unnamed.schedule.require_ticks()

        def decorate(function: F) -> F:
            require_function("handler", function)
            if self._running:
                raise WrongState(
                    "The agent is running, and has stored its triggers. Declare them all before."
                )
            trigger = unnamed.model_copy(update={"handler": self._name_for(function)})
            self._handlers.append(TaskHandler(trigger, function, run))
            return function

        return decorate

    def _name_for(self, function: Callable[..., Any]) -> str:
        taken = {handler.trigger.handler: handler.function for handler in self._handlers}
        name = stem = str(getattr(function, "__name__", type(function).__name__))[:200]
        number = len(taken)
        while taken.get(name, function) is not function:
            name, number = f"{stem}#{number}", number + 1
        return name
