"""Triggers: what wakes an agent. They are data, stored on the board."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    StrictBool,
    StrictInt,
    model_serializer,
    model_validator,
)

from blackboard.model.aliases import NO_ALIASES, Aliases
from blackboard.model.errors import InvalidInput
from blackboard.model.events import Event
from blackboard.model.fields import Duration, Items, Name, Share, Subject, Value, field_error
from blackboard.model.operations.base import Input
from blackboard.model.operations.events import EventType
from blackboard.model.patterns import matcher, matches
from blackboard.model.spending import Dollars, Limit
from blackboard.model.values import digest, value_key

MAX_EVENTS = 1000
"""The limit on events in one task."""

PROMOTED = "finding.promoted"

Count = Annotated[StrictInt, Field(ge=1, le=1_000_000)]


class _TriggerModel(Input):
    """An input that also appears in results, so its validator is built eagerly like theirs."""

    model_config = ConfigDict(defer_build=False)


class Condition(_TriggerModel):
    """A kind of event. The text filters take `*`."""

    type: EventType
    namespace: Name | None = None
    subject: Subject | None = None
    attribute: Name | None = None
    source: Name | None = None
    values: Items[Value] = Field(default_factory=list)
    """Any of these, matched as findings are. An observation that refutes one does not pass."""
    min_confidence: Share | None = None

    @cached_property
    def value_keys(self) -> frozenset[str]:
        return frozenset(map(value_key, self.values))

    def passes(
        self,
        event: Event,
        is_value: Callable[[Any], bool] | None = None,
        aliases: Aliases = NO_ALIASES,
    ) -> bool:
        """`is_value` tells whether a value is one finding with the event's. By default, equal."""
        return (
            matcher(self.type)(event.type)
            and aliases.matches("subject", self.subject, event.subject)
            and aliases.matches("attribute", self.attribute, event.attribute)
            and matches(self.source, event.source)
            and matches(self.namespace, event.namespace)
            and (not self.min_confidence or (event.confidence or 0) >= self.min_confidence)
            and (not self.values or self._has_value(event, is_value))
        )

    def failed_filters(
        self, event: Event, is_value: Callable[[Any], bool] | None, aliases: Aliases
    ) -> list[str]:
        """The names of the fields for which `passes` is false."""
        passed = {
            "type": matcher(self.type)(event.type),
            "subject": aliases.matches("subject", self.subject, event.subject),
            "attribute": aliases.matches("attribute", self.attribute, event.attribute),
            "source": matches(self.source, event.source),
            "namespace": matches(self.namespace, event.namespace),
            "min_confidence": (event.confidence or 0) >= (self.min_confidence or 0),
            "values": not self.values or self._has_value(event, is_value),
        }
        return [name for name, has_passed in passed.items() if not has_passed]

    def _has_value(self, event: Event, is_value: Callable[[Any], bool] | None) -> bool:
        if event.more("refutes") or event.more("kind") == "abstention":
            return False
        if is_value is None:
            return value_key(event.value) in self.value_keys
        return any(map(is_value, self.values))


@lru_cache(maxsize=1024)
def _check_cron(expression: str) -> str:
    try:
        next(CronSim(expression, datetime(2024, 1, 1, tzinfo=UTC)))
    except (CronSimError, StopIteration) as error:
        cause = str(error) or "it never matches"
        raise field_error(f'is not a cron line such as "0 9 * * MON" ({cause})') from None
    return expression


def _check_time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise field_error('is not a time zone such as "Europe/Berlin"') from None
    return name


class Schedule(_TriggerModel):
    interval: Annotated[Duration, Field(ge=0.01)] | None = None
    cron: Annotated[Name, AfterValidator(_check_cron)] | None = None
    tz: Annotated[Name, AfterValidator(_check_time_zone)] = "UTC"

    @model_validator(mode="after")
    def _check_interval_or_cron(self) -> Self:
        if (self.interval is None) == (self.cron is None):
            raise field_error("needs either an interval or a cron line")
        return self

    def cron_tick_after(self, moment: datetime) -> datetime | None:
        assert self.cron is not None
        ticks = CronSim(self.cron, moment.astimezone(ZoneInfo(self.tz)))
        return next((tick for tick in ticks if tick.astimezone(UTC) > moment), None)

    def require_ticks(self) -> None:
        """Not a validator, since a trigger that is already stored must still be read."""
        if self.cron is not None and self.cron_tick_after(datetime.now(UTC)) is None:
            raise InvalidInput(
                f'The cron line "{self.cron}" never matches in {self.tz}, whose clocks skip that '
                "time. Choose another hour or time zone.",
                field="cron",
            )


class Trigger(_TriggerModel):
    """One condition, a join of several on the subject, or a schedule."""

    handler: Name
    """Tells the agent's process which of its functions to run."""
    conditions: Items[Condition] = Field(default_factory=list)
    schedule: Schedule | None = None
    priority: Annotated[StrictInt, Field(ge=-1_000_000_000, le=1_000_000_000)] = 0
    batch: Annotated[StrictInt, Field(ge=1, le=MAX_EVENTS)] | None = None
    within: Duration | None = None
    latest_only: StrictBool = False
    serial: Literal["subject", "topic", "all"] | None = None
    max_rounds: Count = 3
    own_writes: StrictBool = False
    while_promoted: StrictBool = False
    """A task is dropped if its finding is demoted before it starts."""

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if bool(self.conditions) == (self.schedule is not None):
            raise field_error("needs either conditions or a schedule")
        if self.batch is not None and len(self.conditions) != 1:
            raise field_error("can have a batch only with exactly one condition")
        if self.while_promoted and not any(matcher(c.type)(PROMOTED) for c in self.conditions):
            raise field_error(f"can have while_promoted only with a condition on {PROMOTED}")
        return self

    @model_serializer(mode="wrap")
    def _omit_unused(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        """Clients of 0.1.0 refuse a trigger with a field that they do not know.

        A return type would replace the trigger's schema.
        """
        fields = dump(self)
        if not self.while_promoted:
            fields.pop("while_promoted", None)
        return fields

    @cached_property
    def awaited(self) -> str:
        """What it waits for, as text."""
        return self.model_dump_json(include={"conditions", "schedule", "batch", "within"})

    @property
    def id(self) -> str:
        """Equal in the versions of an agent that have this handler for the same events."""
        return digest(f"{self.handler}\n{self.awaited}".encode(), 12)

    @property
    def is_join(self) -> bool:
        return len(self.conditions) > 1

    @property
    def is_batch(self) -> bool:
        return len(self.conditions) == 1 and (self.batch is not None or self.within is not None)


class AgentSpec(Input):
    """An agent's triggers and its retry settings. A null setting takes the server's default."""

    triggers: list[Trigger] = Field(max_length=10_000)
    attempts: Count = 5
    rate: Annotated[float, Field(strict=True, ge=1e-6, le=1e6)] | None = None
    """The limit on tasks started per second, across all its processes."""
    backoff: Duration | None = None
    """The wait after a task's first failure. It doubles with each further one."""
    max_failures: Count | None = None
    """Its breaker opens when this many distinct tasks fail in a row."""
    cooldown: Duration | None = None
    max_spend: Limit | None = None
    """Its tasks wait once they have cost this much: such as "20/day", or dollars in all."""
    costs: dict[Name, Dollars] = Field(default_factory=dict, max_length=10_000)
    """For a handler that answers questions: what it expects an answer to cost."""
