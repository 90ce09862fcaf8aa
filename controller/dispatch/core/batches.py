"""Groups matched events into the events of one task: a single event, a batch or a join."""

from collections.abc import Iterable, Mapping, Sequence

from blackboard.model.limits import MIB
from blackboard.model.triggers import MAX_EVENTS, Trigger
from controller.dispatch.core.joins import JoinBuffer, Validity
from controller.dispatch.core.tasks import EventGroup, EventRef, decode_refs, encode_refs
from controller.dispatch.core.triggers import TRIGGER_KEY_LENGTH, AgentTrigger, TriggerMatch

MatchedEvent = tuple[EventRef, Sequence[TriggerMatch]]

MAX_BATCH_BYTES = 4 * MIB
"""A batch is sent once its events hold this much, since a task is delivered in one message."""


class BatchBuffer:
    """An incomplete batch. Events are keyed by arrival order."""

    def __init__(self, stored: bytes | None = None) -> None:
        self.events = dict(decode_refs(stored))
        self._size = sum(event.size for event in self.events.values())

    def encode(self) -> bytes:
        return encode_refs(self.events.items())

    def drain(self) -> list[EventRef]:
        """Removes and returns all events, oldest first."""
        events = sorted(self.events.values())
        self.events, self._size = {}, 0
        return events

    def deadline(self, trigger: Trigger) -> int | None:
        """When it is sent even if not full."""
        if trigger.within is None or not self.events:
            return None
        return min(event.time for event in self.events.values()) + _micros(trigger.within)

    def add(self, trigger: Trigger, event: EventRef) -> list[list[EventRef]]:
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


def buffer_key(target: AgentTrigger, event: EventRef) -> str | None:
    """A batch has one buffer, a join has one for each subject, and other triggers have none."""
    if target.trigger.is_join:
        return target.key + event.subject
    return target.key if target.trigger.is_batch else None


class EventGrouper:
    """Adds one turn's events to the stored buffers, and collects the groups that are complete."""

    def __init__(self, keys: Iterable[str], stored: Mapping[str, bytes]) -> None:
        """`keys` are those of all the buffers that the turn touches."""
        self.buffers: dict[str, BatchBuffer | JoinBuffer] = {
            key: (JoinBuffer if len(key) > TRIGGER_KEY_LENGTH else BatchBuffer)(stored.get(key))
            for key in keys
        }
        self.complete: list[EventGroup] = []

    def seqs_to_check(self, matched: Iterable[MatchedEvent]) -> set[int]:
        """The events of the joins that these may complete, whose validity `add` needs."""
        joins: dict[str, tuple[int, list[tuple[int, EventRef]]]] = {}
        for event, matches in matched:
            for target, conditions in matches:
                key = buffer_key(target, event)
                if key is not None and isinstance(buffer := self.buffers[key], JoinBuffer):
                    size = len(target.trigger.conditions)
                    _, events = joins.setdefault(key, (size, list(buffer.events)))
                    events += [(condition, event) for condition in conditions]
        full = (events for size, events in joins.values() if len(dict(events)) == size)
        return {event.seq for events in full for _, event in events}

    def add(
        self, event: EventRef, matches: Sequence[TriggerMatch], validity: Mapping[int, Validity]
    ) -> None:
        handlers: set[tuple[str, str]] = set()
        matched: dict[str, list[str]] = {}
        for target, conditions in matches:
            agent, trigger = target.agent.name, target.trigger
            matched.setdefault(agent, []).append(trigger.handler)
            if (key := buffer_key(target, event)) is None:
                # A handler with two overlapping triggers runs once for an event.
                groups = [] if (agent, trigger.handler) in handlers else [[event]]
                handlers.add((agent, trigger.handler))
            elif isinstance(buffer := self.buffers[key], JoinBuffer):
                with target.blame():
                    groups = buffer.add(trigger, event, conditions, validity)
            else:
                with target.blame():
                    groups = buffer.add(trigger, event)
            self.complete += [EventGroup(agent, trigger, each, matched[agent]) for each in groups]

    def flush(self, key: str, agent: str, trigger: Trigger) -> None:
        """Empties a buffer early: a partial batch is sent, and a partial join is dropped."""
        if isinstance(buffer := self.buffers[key], JoinBuffer):
            buffer.events.clear()
        elif events := buffer.drain():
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
