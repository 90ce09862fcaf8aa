"""Operations that read events, by request or by subscription."""

from difflib import get_close_matches
from typing import Annotated

from pydantic import AfterValidator, Field, StrictInt

from blackboard.model.events import EVENT_TYPES, Event, EventFilter, types_matching
from blackboard.model.fields import Items, Name, Seconds, Subject, field_error
from blackboard.model.operations.base import Input, Request, operation
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission

PUSHES_IN_FLIGHT = 2
"""A subscription gets no more pushes while this many are unacknowledged."""


def _known_type(pattern: str) -> str:
    # A misspelt type would otherwise be a subscriber or an agent that never hears anything.
    if not types_matching(pattern):
        near = get_close_matches(pattern, EVENT_TYPES, n=1) or types_matching(pattern + ".*")
        hint = f'did you mean "{near[0]}"' if near else "is it one such as finding.promoted"
        raise field_error(f'"{pattern}" matches no type of event ({hint}?)')
    return pattern


EventType = Annotated[Name, AfterValidator(_known_type)]


class EventQuery(Input):
    types: Items[EventType] = Field(default_factory=list)
    after: Annotated[StrictInt, Field(ge=0)] | Name | None = None
    """A cursor or a `seq`; 0 for the start. By default, from now on."""
    namespace: Name | None = None
    subject: Subject | None = None
    attribute: Name | None = None
    source: Name | None = None

    def filter(self) -> EventFilter:
        return EventFilter(
            tuple(self.types), self.namespace, self.subject, self.attribute, self.source
        )


class Events(Frozen):
    events: list[Event]
    cursor: str
    """Where to go on. It also moves past the events that the filter dropped."""


@operation("events", Permission.READ, waits=True)
class ReadEvents(Request[Events], EventQuery):
    """The next events after a cursor."""

    wait: Seconds = 0
    """How long to wait when there are none yet; at most a minute is used."""


@operation("subscribe", Permission.READ)
class Subscribe(Request[Events], EventQuery):
    """Starts pushes: `events` notifications with `subscription`, `events` and `cursor`.

    The result holds the starting cursor. A subscription that cannot go on gets an `ended`
    notification with `subscription` and `error`.
    """

    subscription: Name
    """Chosen by the client; unique on its connection."""


@operation("acknowledge", Permission.READ)
class Acknowledge(Request[None]):
    """Says that one push was consumed, so that another may come."""

    subscription: Name


@operation("unsubscribe", Permission.READ)
class Unsubscribe(Request[None]):
    """Stops pushes."""

    subscription: Name
