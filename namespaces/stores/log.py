"""Reading a board's log."""

from bisect import bisect_right
from collections.abc import AsyncIterator, Iterable
from datetime import datetime
from typing import Any, NamedTuple

from pydantic_core import from_json

from blackboard.model.record import to_micros
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores import observations
from namespaces.stores.observations import StoredObservation

_READ = Script("events/read")
_FETCH = Script("events/fetch")
_SEQ_AT = Script("events/seq_at")
_MAX_FETCH = 200

EventFields = dict[str, Any]
"""The fields that an event takes from the record that it is about."""


class LogEntry(NamedTuple):
    seq: int
    type: str
    time: int
    chain: int
    """The seq of its root cause: its own, if nothing on the board caused it."""
    task: int
    """The task that wrote it, or that wrote the entry that triggered it; else 0."""
    observation_seq: int
    """The observation that holds its content; else 0."""
    observation: StoredObservation | None
    """That observation, unless it was erased."""
    source: str | None = None
    ref: str | None = None
    """The id of the record concerned, if that is not an observation."""
    namespace: str | None = None
    data: dict[str, Any] | None = None


class LogPage(NamedTuple):
    after: int
    after_time: int
    """The time of the entry `after`; 0 if the log does not have it."""
    first: int
    """The oldest seq in the log."""
    head: int
    created: int
    """When the board was created; 0 if it does not exist."""
    erasures: int
    entries: list[LogEntry]


_NO_OPTIONAL = tuple(LogEntry._field_defaults.values())


def decode(entries: bytes) -> list[LogEntry]:
    decoded: list[LogEntry] = []
    lists: dict[int, StoredObservation] = {}
    for seq, (kind, time, chain, task, *optional), about, record in from_json(entries):
        stored = lists[about] if record is True else record and observations.decode(about, record)
        fields = seq, kind, time, chain or seq, task, about, stored, *(optional or _NO_OPTIONAL)
        entry = tuple.__new__(LogEntry, fields)
        # An entry about one item of a set has the item's position in the list among its `data`.
        if optional and stored and entry.data and "item" in entry.data:
            lists[about] = stored
            entry = entry._replace(observation=stored.item(entry.data.pop("item")))
        decoded.append(entry)
    return decoded


async def read(board: BoardStore, after: int | None, count: int = 500) -> LogPage:
    """Entries after a seq, or after the head. They start later if the log was trimmed."""
    start, time, first, head, created, erasures, entries = await board.run(
        _READ, -1 if after is None else after, count, PAGE_BYTES
    )
    return LogPage(start, time, first, head, created, erasures, decode(entries))


async def fetch(board: BoardStore, seqs: Iterable[int]) -> AsyncIterator[list[LogEntry]]:
    """Yields pages of the entries with these seqs that are still in the log, oldest first."""
    wanted, done = sorted(set(seqs)), 0
    while batch := wanted[done : done + _MAX_FETCH]:
        if entries := decode(await board.run(_FETCH, PAGE_BYTES, *batch)):
            yield entries
        done = bisect_right(wanted, entries[-1].seq if entries else batch[-1])


async def seq_at(board: BoardStore, at: int | datetime) -> int:
    """The last seq at a moment. Raises `HistoryTrimmed`."""
    moment = ("seq", at) if isinstance(at, int) else ("time", to_micros(at))
    seq: int = await board.run(_SEQ_AT, *moment)
    return seq
