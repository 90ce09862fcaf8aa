"""Joins: one event for each of a trigger's conditions, on one subject, all still true."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from blackboard.model.triggers import Trigger
from controller.dispatch.core.tasks import EventRef, decode_refs, encode_refs

MAX_EVENTS_PER_CONDITION = 8
"""If a condition's newest event lapses, an older one that is still true takes its place."""


class Validity(NamedTuple):
    """For how long what an event reports is true. By default, for ever."""

    type: str = ""
    record: str = ""
    """Equal for the events that begin and end one state, such as a promotion and its demotion."""
    until_seq: float = math.inf
    until_time: float = math.inf

    def holds_at(self, event: EventRef) -> bool:
        return event.seq < self.until_seq and event.time < self.until_time


class JoinBuffer:
    """An incomplete join: its events, oldest first, each with the position of its condition."""

    def __init__(self, stored: bytes | None = None) -> None:
        self.events = decode_refs(stored)

    def encode(self) -> bytes:
        return encode_refs(self.events)

    def deadline(self, trigger: Trigger) -> int | None:
        """When its last event leaves the trigger's window."""
        if trigger.within is None or not self.events:
            return None
        return max(event.time for _, event in self.events) + round(trigger.within * 1e6)

    def add(
        self,
        trigger: Trigger,
        event: EventRef,
        conditions: Iterable[int],
        validity: Mapping[int, Validity],
    ) -> list[list[EventRef]]:
        """Returns the join if the event completes it.

        `validity` must have every event's seq, if each condition has an event.
        """
        if trigger.within is not None:
            oldest = event.time - round(trigger.within * 1e6)
            self.events = [(at, old) for at, old in self.events if old.time >= oldest]
        for condition in conditions:
            earlier = [pair for pair in self.events if pair[0] == condition]
            if len(earlier) >= MAX_EVENTS_PER_CONDITION:
                self.events.remove(earlier[0])
            self.events.append((condition, event))
        if len(dict(self.events)) == len(trigger.conditions):
            self._drop_lapsed(event, validity)
        if len(newest := dict(self.events)) < len(trigger.conditions):
            return []
        self.events = []
        return [sorted({each.seq: each for each in newest.values()}.values())]

    def _drop_lapsed(self, now: EventRef, validity: Mapping[int, Validity]) -> None:
        newest = dict(self.events)

        def is_end_awaited(condition: int, event: EventRef) -> bool:
            """A join of a promotion and its demotion must not lose the one to the other."""
            own = validity[event.seq]
            later = [
                validity[e.seq] for at, e in newest.items() if at != condition and e.seq > event.seq
            ]
            return any(
                own.record == other.record != "" and own.type != other.type for other in later
            )

        self.events = [
            (condition, event)
            for condition, event in self.events
            if validity[event.seq].holds_at(now) or is_end_awaited(condition, event)
        ]
