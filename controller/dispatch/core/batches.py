"""Groups matched events into the events of one task: a single event, a batch or a join."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from pydantic_core import from_json, to_json

from blackboard.model.dispatch_records import ChainStep
from blackboard.model.limits import MIB
from blackboard.model.triggers import MAX_EVENTS, Trigger
from controller.dispatch.core.chains import Lineage
from controller.dispatch.core.tasks import EventGroup, EventRef
from controller.dispatch.core.triggers import AgentTrigger, TriggerMatch

MAX_BATCH_BYTES = 4 * MIB
"""A batch is sent once its events hold this much, since a task is delivered in one message."""


class EventBuffer:
    """An incomplete batch or join. Events are keyed by arrival order, or by a join's condition."""

    def __init__(self, stored: bytes | None = None) -> None:
        self.events: dict[int, EventRef] = {}
        for slot, (*fields, (chain, budget_key, causes)) in from_json(stored) if stored else ():
            lineage = Lineage(chain, budget_key, [ChainStep(*step) for step in causes])
            self.events[slot] = EventRef._make([*fields, lineage])
        self._size = sum(event.size for event in self.events.values())

    def encode(self) -> bytes:
        return to_json(list(self.events.items()))

    def drain(self) -> list[EventRef]:
        """Removes and returns all events, oldest first."""
        by_seq = {event.seq: event for event in self.events.values()}
        self.events, self._size = {}, 0
        return [by_seq[seq] for seq in sorted(by_seq)]

    def deadline(self, trigger: Trigger) -> int | None:
        """When a batch is sent even if not full, or the last event of a join expires."""
        if trigger.within is None or not self.events:
            return None
        times = (event.time for event in self.events.values())
        return (max if trigger.is_join else min)(times) + _micros(trigger.within)

    def add_to_batch(self, trigger: Trigger, event: EventRef) -> list[list[EventRef]]:
        """Returns the batches that the event completes."""
        complete = []
        first = self.events.get(0)
        if first and trigger.within and event.time > first.time + _micros(trigger.within):
            complete.append(self.drain())
        slot = len(self.events)
        if trigger.latest_only:
            slot = next((at for at, old in self.events.items() if old.topic == event.topic), slot)
            if replaced := self.events.get(slot):
                event = event._replace(time=replaced.time)
                self._size -= replaced.size
        self.events[slot] = event
        self._size += event.size
        if len(self.events) >= (trigger.batch or MAX_EVENTS) or self._size >= MAX_BATCH_BYTES:
            complete.append(self.drain())
        return complete

    def add_to_join(
        self, trigger: Trigger, event: EventRef, conditions: Iterable[int]
    ) -> list[list[EventRef]]:
        """Returns the join if the event completes it. Each condition keeps its newest event."""
        if trigger.within is not None:
            oldest = event.time - _micros(trigger.within)
            self.events = {at: old for at, old in self.events.items() if old.time >= oldest}
        self.events.update(dict.fromkeys(conditions, event))
        return [self.drain()] if len(self.events) == len(trigger.conditions) else []


def buffer_key(target: AgentTrigger, event: EventRef) -> str | None:
    """A batch has one buffer, a join has one for each subject, and other triggers have none."""
    if target.trigger.is_join:
        return target.key + event.subject
    return target.key if target.trigger.is_batch else None


class EventGrouper:
    """Adds one turn's events to the stored buffers, and collects the groups that are complete."""

    def __init__(self, stored: Mapping[str, bytes]) -> None:
        self.buffers = defaultdict(EventBuffer, {k: EventBuffer(v) for k, v in stored.items()})
        self.complete: list[EventGroup] = []

    def add(self, event: EventRef, matches: Sequence[TriggerMatch]) -> None:
        handlers: set[tuple[str, str]] = set()
        for target, conditions in matches:
            agent, trigger = target.agent.name, target.trigger
            if (key := buffer_key(target, event)) is None:
                # A handler with two overlapping triggers runs once for an event.
                groups = [] if (agent, trigger.handler) in handlers else [[event]]
                handlers.add((agent, trigger.handler))
            elif trigger.is_join:
                groups = self.buffers[key].add_to_join(trigger, event, conditions)
            else:
                groups = self.buffers[key].add_to_batch(trigger, event)
            self.complete += [EventGroup(agent, trigger, events) for events in groups]

    def flush(self, key: str, agent: str, trigger: Trigger) -> None:
        """Empties a buffer early: a partial batch is sent, and a partial join is dropped."""
        events = self.buffers[key].drain()
        if events and trigger.is_batch:
            self.complete.append(EventGroup(agent, trigger, events))

    def flush_if_due(self, key: str, target: AgentTrigger, now: int) -> int | None:
        """Flushes a buffer whose deadline has passed. Returns a deadline that is still ahead."""
        deadline = self.buffers[key].deadline(target.trigger)
        if deadline is None or deadline > now:
            return deadline
        self.flush(key, target.agent.name, target.trigger)
        return None


def _micros(seconds: float) -> int:
    return round(seconds * 1_000_000)
