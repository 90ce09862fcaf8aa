"""Operations that read events, by request or by subscription."""

from difflib import get_close_matches
from typing import Annotated

from pydantic import AfterValidator, Field, StrictInt

from blackboard.model.events import EVENT_TYPES, Event, EventFilter, types_matching
from blackboard.model.fields import Items, Name, Seconds, Subject, field_error
from blackboard.model.operations.base import Input, Request, operation
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission

DEFAULT_WINDOW, MAX_WINDOW = 2, 64


def _known_type(pattern: str) -> str:
    # Otherwise a subscriber or an agent with a misspelled type would silently get no events.
    if not types_matching(pattern):
        similar = get_close_matches(pattern, EVENT_TYPES, n=1) or types_matching(pattern + ".*")
        hint = f'did you mean "{similar[0]}"' if similar else "is it one such as finding.promoted"
        raise field_error(f'"{pattern}" matches no type of event ({hint}?)')
    return pattern


EventType = Annotated[Name, AfterValidator(_known_type)]


class EventQuery(Input):
    types: Items[EventType] = Field(default_factory=list)
    after: Annotated[StrictInt, Field(ge=0)] | Name | None = None
    """A cursor or a `seq` to start after, or "oldest" for the oldest event kept. By default, now.
    If any event after it is gone, even with 0, the error is `cursor_lost`."""
    namespace: Name | None = None
    subject: Subject | None = None
    attribute: Name | None = None
    source: Name | None = None

    def filter(self) -> EventFilter:
        return EventFilter(
            tuple(self.types), self.namespace, self.subject, self.attribute, self.source
        )


class Events(Frozen):
    """A batch of events."""

    events: list[Event]
    cursor: str
    """Pass it as `after` to continue. It also skips the events that the filters excluded."""


@operation("events", Permission.READ, waits=True)
class ReadEvents(Request[Events], EventQuery):
    """Returns the next events after a cursor. Every filter is a pattern."""

    wait: Seconds = 0
    """How long to wait if there are none yet. It is capped at a minute."""


@operation("subscribe", Permission.READ)
class Subscribe(Request[Events], EventQuery):
    """Starts to push `events` notifications, with `subscription`, `events` and `cursor`.

    The result has the starting cursor. A subscription that fails gets an `ended` notification with
    `subscription` and `error`.
    """

    subscription: Name
    """An id that the client chooses. It must be unique on the connection."""
    window: Annotated[StrictInt, Field(ge=1, le=MAX_WINDOW)] = DEFAULT_WINDOW
    """No more pushes come while this many are unacknowledged."""


@operation("acknowledge", Permission.READ)
class Acknowledge(Request[None]):
    """Confirms that pushes were consumed, so that the server may send as many more."""

    subscription: Name
    count: Annotated[StrictInt, Field(ge=1, le=MAX_WINDOW)] = 1


@operation("unsubscribe", Permission.READ)
class Unsubscribe(Request[None]):
    """Ends a subscription."""

    subscription: Name
