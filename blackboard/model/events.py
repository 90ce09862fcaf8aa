"""Events: the board's log, as subscribers and agents see it."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from pydantic import ConfigDict

from blackboard.model.errors import InvalidInput
from blackboard.model.patterns import matcher, matches
from blackboard.model.record import Frozen

EVENT_TYPES = frozenset(
    f"{family}.{change}"
    for family, changes in {
        "observation": "added retracted expired forgotten",
        "finding": "promoted demoted",
        "conflict": "opened resolved",
        "ruling": "made withdrawn challenged",
        "policy": "set removed",
        "topic": "merged unmerged asked compared",
        "ask": "opened closed",
        "task": "parked dead",
        "breaker": "opened closed",
        "timer": "fired",
        "run": "started waiting finished failed paused resumed cancelled handoff",
        "approval": "requested decided",
        "action": "unknown resolved duplicated",
        "memory": "added forgotten expired folded",
    }.items()
    for change in changes.split()
)

_ERASURES = ("observation.forgotten", "memory.forgotten", "memory.expired")


class Event(Frozen):
    """One change on a board. It also has every field of the record concerned."""

    model_config = ConfigDict(extra="allow")

    seq: int
    """Its place in the board's log: 1, 2, 3, without gaps."""
    cursor: str
    """Pass it as `after` to go on from here."""
    type: str
    time: datetime
    source: str | None = None
    """Who wrote it. What the controller derives has no source."""
    chain: str
    """Names the root cause. Events and tasks that follow from one cause share it."""
    id: str | None = None
    namespace: str | None = None
    subject: str | None = None
    attribute: str | None = None
    value: Any = None
    confidence: float | None = None
    erased: bool = False
    """The record was forgotten, and only the event's place in the log is left."""

    def more(self, name: str) -> Any:
        """A field of the record concerned, or None if this kind of event does not have it."""
        return (self.__pydantic_extra__ or {}).get(name)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def is_erased(event: Event) -> bool:
    """What it told of was erased since. An event that tells of an erasure never had a record."""
    return event.erased and event.type not in _ERASURES


@dataclass(frozen=True, slots=True)
class EventFilter:
    """Which events a reader wants. Every part is a pattern."""

    types: tuple[str, ...] = ()
    namespace: str | None = None
    subject: str | None = None
    attribute: str | None = None
    source: str | None = None

    def passes(self, event: Event) -> bool:
        return (
            (not self.types or any(matcher(kind)(event.type) for kind in self.types))
            and matches(self.namespace, event.namespace)
            and matches(self.subject, event.subject)
            and matches(self.attribute, event.attribute)
            and matches(self.source, event.source)
        )


def types_matching(pattern: str) -> list[str]:
    return sorted(filter(matcher(pattern), EVENT_TYPES))


def chain_id(root: int) -> str:
    return f"chain-{root}"


def cursor_at(seq: int, epoch: int) -> str:
    """The epoch is the entry's commit time, which a deleted or restored board does not repeat."""
    return f"{seq}@{epoch:x}"


def parse_cursor(cursor: int | str) -> tuple[int, int | None]:
    """The seq and the epoch. A bare seq has no epoch."""
    found = re.fullmatch(r"([0-9]{1,14})(?:@([0-9a-f]{1,14}))?", str(cursor))
    if found is None:
        raise InvalidInput(
            "after is not a cursor. Give an event's cursor, or 0 for the start.", field="after"
        )
    return int(found[1]), int(found[2], 16) if found[2] else None
