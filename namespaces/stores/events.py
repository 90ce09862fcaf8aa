"""Turns log entries, which hold ids, into events, which hold the records' content."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from typing import Any

from blackboard.model.discovery import modules_of
from blackboard.model.events import Event, chain_id, cursor_at
from blackboard.model.record import from_micros
from namespaces.board_store import BoardStore
from namespaces.stores import log
from namespaces.stores.log import LogEntry

Fields = dict[str, Any]
Describer = Callable[[BoardStore, list[LogEntry]], Awaitable[Sequence[Fields | None]]]

_DESCRIBERS: dict[str, Describer] = {}


def describes(*families: str) -> Callable[[Describer], Describer]:
    """Enters a function that gives, for each entry of these families, its record's fields.

    It gives None for a record that was erased. A family without one is described by the entry's
    `ref` and `data`, and the subject, attribute and value of its observation.
    """

    def enter(describer: Describer) -> Describer:
        _DESCRIBERS.update(dict.fromkeys(families, describer))
        return describer

    return enter


async def describe(board: BoardStore, entries: Sequence[LogEntry]) -> list[Event]:
    modules_of("namespaces.stores")
    families: dict[str, list[LogEntry]] = {}
    for entry in entries:
        families.setdefault(entry.type.partition(".")[0], []).append(entry)
    fields: dict[int, Fields | None] = {}
    for family, members in families.items():
        described = await _DESCRIBERS.get(family, _by_entry)(board, members)
        fields.update(zip((entry.seq for entry in members), described, strict=True))
    return [_event(entry, fields[entry.seq]) for entry in entries]


async def pick(board: BoardStore, seqs: Iterable[int]) -> AsyncIterator[Event]:
    """The events with these seqs that the log still has, oldest first."""
    async for entries in log.pick(board, seqs):
        for event in await describe(board, entries):
            yield event


def _event(entry: LogEntry, fields: Fields | None) -> Event:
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


async def _by_entry(board: BoardStore, entries: list[LogEntry]) -> list[Fields | None]:
    return [_topic_of(entry) if entry.observation_seq else {} for entry in entries]


def _topic_of(entry: LogEntry) -> Fields | None:
    if (about := entry.observation) is None:
        return None
    return {"subject": about.subject, "attribute": about.attribute, "value": about.value}


@describes("observation")
async def _observations(board: BoardStore, entries: list[LogEntry]) -> list[Fields | None]:
    return [_observation_of(entry) for entry in entries]


def _observation_of(entry: LogEntry) -> Fields | None:
    if entry.observation is None:
        return None
    fields = entry.observation.fields()
    if entry.type != "observation.added":
        fields.update(ended=entry.type.partition(".")[2], by=entry.source)
    return fields
