"""Turns log entries, which hold ids, into events, which hold the records' content."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence

from blackboard.model.events import Event, chain_id, cursor_at
from blackboard.model.record import from_micros
from namespaces.board_store import BoardStore
from namespaces.stores import claims, log, memories, policies, topic_events
from namespaces.stores.log import EventFields, LogEntry
from namespaces.stores.runs import events as run_events


async def from_entries(board: BoardStore, entries: Sequence[LogEntry]) -> list[Event]:
    """Returns the event for each entry, loading the records of each family in one batch."""
    families: dict[str, list[LogEntry]] = {}
    for entry in entries:
        families.setdefault(entry.type.partition(".")[0], []).append(entry)
    fields: dict[int, EventFields | None] = {}
    for family, members in families.items():
        described = await _FIELD_LOADERS.get(family, _default_fields)(board, members)
        fields.update(zip((entry.seq for entry in members), described, strict=True))
    return [_event(entry, fields[entry.seq]) for entry in entries]


async def fetch(board: BoardStore, seqs: Iterable[int]) -> AsyncIterator[Event]:
    """Yields the events with these seqs that are still in the log, oldest first."""
    async for entries in log.fetch(board, seqs):
        for event in await from_entries(board, entries):
            yield event


def _event(entry: LogEntry, fields: EventFields | None) -> Event:
    return Event.model_validate(
        {
            "id": entry.ref,
            "source": entry.source,
            "namespace": entry.namespace,
            **({"erased": True} if fields is None else fields),
            **(entry.data or {}),
            "seq": entry.seq,
            "cursor": cursor_at(entry.seq, entry.time),
            "type": entry.type,
            "time": from_micros(entry.time),
            "chain": chain_id(entry.chain),
        }
    )


async def _default_fields(board: BoardStore, entries: list[LogEntry]) -> list[EventFields | None]:
    return [_topic_fields(entry) if entry.observation_seq else {} for entry in entries]


def _topic_fields(entry: LogEntry) -> EventFields | None:
    if (observation := entry.observation) is None:
        return None
    return {
        "subject": observation.subject,
        "attribute": observation.attribute,
        "value": observation.value,
    }


async def _observation_event_fields(
    board: BoardStore, entries: list[LogEntry]
) -> list[EventFields | None]:
    return [_observation_fields(entry) for entry in entries]


def _observation_fields(entry: LogEntry) -> EventFields | None:
    if entry.observation is None:
        return None
    fields = entry.observation.fields()
    if entry.type != "observation.added":
        fields.update(ended=entry.type.partition(".")[2], by=entry.source)
    return fields


_FieldLoader = Callable[[BoardStore, list[LogEntry]], Awaitable[Sequence[EventFields | None]]]

_FIELD_LOADERS: dict[str, _FieldLoader] = {
    "observation": _observation_event_fields,
    "finding": topic_events.event_fields,
    "conflict": topic_events.event_fields,
    "ruling": topic_events.event_fields,
    "topic": topic_events.event_fields,
    "label": topic_events.event_fields,
    "audit": topic_events.event_fields,
    "ask": topic_events.event_fields,
    "policy": policies.event_fields,
    "claim": claims.event_fields,
    "memory": memories.event_fields,
    "run": run_events.event_fields,
    "approval": run_events.event_fields,
    "action": run_events.event_fields,
}
"""By the first word of an event's type: loads each entry's record, or None if it was erased.

Any other event has only its entry's `ref` and `data`, and the subject, attribute and value of the
observation that it points to.
"""
