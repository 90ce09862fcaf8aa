"""The change feed that a search index reads, and what the index keeps in Redis.

An id here is a memory's seq or a topic's id.

| Key | Holds |
|---|---|
| `memory_changes` | each id, scored by its last change; a new index reads it from 0 |
| `memory_erased` | the last erased seqs, scored likewise |
| `memory_marks` | the last `change`; the last `by <source>`; the last tombstone trimmed, `floor` |
| `memory_vectors` | id → a tag for the model and the text, then the vector |
| `memory_analyses` | seq → a tag for the code and the text, then its terms and entities |
| `memory_votes` | id → lines of "<vote key> <vote>", newest first |
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores import log
from namespaces.stores.replies import pairs

_CHANGES = Script("recall/read_changes")
_CHANGED_TOPICS = Script("recall/read_topic_changes")
_SAVE_ANALYSES = Script("recall/save_analyses")
_SAVE_VECTORS = Script("recall/save_vectors")


class Changes(NamedTuple):
    now: int
    created: int
    head: int
    last: int
    """The number of the board's last change."""
    last_by_source: int
    floor: int
    """An index that has not seen the erasures up to here must be rebuilt."""
    changed: list[tuple[str, int]]
    erased: list[int]


class TopicEntries(NamedTuple):
    end: int
    first: int
    """The oldest seq in the log."""
    erasures: int
    entries: list[log.LogEntry]


async def changes(
    board: BoardStore, after: int, erased_after: int | None, count: int, source: str = ""
) -> Changes:
    now, created, head, last, by_source, floor, changed, erased = await board.run(
        _CHANGES, after, -1 if erased_after is None else erased_after, count, source
    )
    ids = [(id.decode(), int(float(change))) for id, change in pairs(changed)]
    return Changes(now, created, head, last, by_source, floor, ids, list(map(int, erased)))


async def topic_entries(board: BoardStore, after: int, count: int) -> TopicEntries:
    end, first, erasures, matched, found = await board.run(
        _CHANGED_TOPICS, after, count, PAGE_BYTES
    )
    entries = log.decode(found)
    return TopicEntries(
        entries[-1].seq if len(entries) < matched else end, first, erasures, entries
    )


async def vectors(board: BoardStore, ids: Sequence[str]) -> list[bytes | None]:
    return list(await board.read("HMGET", "memory_vectors", *ids)) if ids else []


async def save_vectors(board: BoardStore, by_id: Mapping[str, bytes], erasures: int) -> None:
    await board.run(_SAVE_VECTORS, erasures, *(part for pair in by_id.items() for part in pair))


async def analyses(board: BoardStore, seqs: Sequence[int]) -> list[bytes | None]:
    return list(await board.read("HMGET", "memory_analyses", *seqs)) if seqs else []


async def save_analyses(board: BoardStore, by_seq: Mapping[int, bytes], created: int) -> None:
    await board.run(_SAVE_ANALYSES, created, *(part for pair in by_seq.items() for part in pair))


async def votes(board: BoardStore, ids: Sequence[str]) -> list[list[str]]:
    found = await board.read("HMGET", "memory_votes", *ids) if ids else []
    return [[v.split(" ", 1)[1] for v in f.decode().splitlines()] if f else [] for f in found]
