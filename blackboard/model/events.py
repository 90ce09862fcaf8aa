"""Events: the board's log, as subscribers and agents see it."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from pydantic import ConfigDict

from blackboard.model.aliases import NO_ALIASES, Aliases
from blackboard.model.errors import InvalidInput
from blackboard.model.patterns import matcher, matches
from blackboard.model.record import Frozen

EVENT_TYPES = frozenset(
    f"{family}.{change}"
    for family, changes in {
        "observation": "added retracted expired forgotten",
        "finding": "promoted demoted",
        "conflict": "opened resolved",
        "ruling": "made ruled_out withdrawn challenged",
        "policy": "set removed",
        "alias": "added removed applied",
        "label": "added removed",
        "audit": "drawn",
        "source": "drifted muted unmuted reset versioned",
        "topic": "merged unmerged asked compared",
        "ask": "opened closed",
        "task": "parked dead",
        "breaker": "opened closed",
        "claim": "taken done released expired",
        "timer": "fired",
        "run": "started waiting finished failed paused resumed cancelled handoff",
        "approval": "requested decided",
        "action": "unknown resolved duplicated",
        "memory": "added forgotten expired folded",
    }.items()
    for change in changes.split()
)

_ERASURE_TYPES = ("observation.forgotten", "memory.forgotten", "memory.expired")


class Event(Frozen):
    """One change on a board. It also has every field of the record that changed."""

    model_config = ConfigDict(extra="allow")

    seq: int
    """Its position in the board's log: 1, 2, 3, without gaps."""
    cursor: str
    """Pass it as `after` to resume after this event."""
    type: str
    time: datetime
    source: str | None = None
    """Who wrote it. Events that the controller derives have no source."""
    chain: str
    """Identifies the root cause. Events and tasks that follow from one cause share it."""
    id: str | None = None
    namespace: str | None = None
    subject: str | None = None
    attribute: str | None = None
    value: Any = None
    confidence: float | None = None
    erased: bool = False
    """The record was erased, and only the event's position in the log remains."""

    def more(self, name: str) -> Any:
        """Returns a field of the changed record, or None if this type of event does not have it."""
        return (self.__pydantic_extra__ or {}).get(name)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def is_erased(event: Event) -> bool:
    """Whether the event's record has been erased. An event about an erasure never had a record."""
    return event.erased and event.type not in _ERASURE_TYPES


@dataclass(frozen=True, slots=True)
class EventFilter:
    """Selects events. Every field is a pattern."""

    types: tuple[str, ...] = ()
    namespace: str | None = None
    subject: str | None = None
    attribute: str | None = None
    source: str | None = None

    def passes(self, event: Event, aliases: Aliases = NO_ALIASES) -> bool:
        return (
            (not self.types or any(matcher(kind)(event.type) for kind in self.types))
            and matches(self.namespace, event.namespace)
            and aliases.matches("subject", self.subject, event.subject)
            and aliases.matches("attribute", self.attribute, event.attribute)
            and matches(self.source, event.source)
        )


def types_matching(pattern: str) -> list[str]:
    return sorted(filter(matcher(pattern), EVENT_TYPES))


def chain_id(root: int) -> str:
    return f"chain-{root}"


def cursor_at(seq: int, epoch: int) -> str:
    """Builds a cursor. `epoch` is the entry's commit time, which a new board never repeats.

    So a cursor from before a board was deleted or restored is recognized as lost.
    """
    return f"{seq}@{epoch:x}"


def parse_cursor(cursor: int | str) -> tuple[int, int | None]:
    """Returns the seq and the epoch. A bare seq has no epoch."""
    match = re.fullmatch(r"([0-9]{1,14})(?:@([0-9a-f]{1,14}))?", str(cursor))
    if match is None:
        raise InvalidInput(
            'after is not a cursor. Give the cursor of an event, a seq or "oldest".', field="after"
        )
    return int(match[1]), int(match[2], 16) if match[2] else None
