"""Erases memories, with their history, vectors and votes."""

from collections.abc import AsyncIterator, Sequence

from pydantic_core import from_json

from blackboard.model.memories import memory_id
from namespaces.erasure import runs
from namespaces.erasure.erasure import Erasure
from namespaces.redis.scripts import Script
from namespaces.stores import memories
from namespaces.stores.memories import StoredMemory
from namespaces.stores.writes import encoded

_ERASE = Script("erasure/erase_memories")

_BATCH_SIZE = 200
_NOT_CONTENT = frozenset({"source", "kind", "ttl", "observed_at"})


async def erase_memories(erasure: Erasure) -> None:
    async for selected in _selected(erasure):
        for memory in await with_history(erasure, selected):
            erasure.count("memories", memory_id(memory.seq))
            await runs.erase_lesson(erasure, memory)
        if selected:
            await erasure.run(_ERASE, encoded(erasure.header), *(m.seq for m in selected))


async def _selected(erasure: Erasure) -> AsyncIterator[list[StoredMemory]]:
    if (records := erasure.tombstone.records) is not None:
        times = dict(records)
        for start in range(0, len(records), _BATCH_SIZE):
            found = await _fetch(erasure, [seq for seq, _ in records[start : start + _BATCH_SIZE]])
            yield [memory for memory in found if memory.time == times[memory.seq]]
        return
    async for page in erasure.pages("memories"):
        subject, seqs = erasure.tombstone.subject, []
        for seq, stored in page.items():
            # A namespace may hold the subject percent-encoded.
            if subject is None or b"%" in stored or subject.may_be_in(stored):
                time, version, _, _, namespace, body = from_json(stored)
                if matches(erasure, StoredMemory(int(seq), time, version, namespace, body)):
                    seqs.append(int(seq))
        yield await _fetch(erasure, seqs)


def matches(erasure: Erasure, memory: StoredMemory) -> bool:
    if memory.time > erasure.until or not erasure.selects(memory.namespace, memory.source):
        return False
    if (subject := erasure.tombstone.subject) is None:
        return True
    body = memory.body
    relations = [(r["subject"], r["predicate"], r["object"]) for r in body.get("relations", ())]
    if not erasure.tombstone.mentions:
        ends = (end for first, _, last in relations for end in (first, last))
        return any(map(subject.equals, (body.get("title", ""), *body.get("entities", ()), *ends)))
    return erasure.is_in_namespace(memory.namespace, memory.source) or any(
        subject.is_in(value, is_name=name in ("key", "thread"))
        for name, value in {**body, "relations": relations}.items()
        if name not in _NOT_CONTENT
    )


async def with_history(erasure: Erasure, selected: Sequence[StoredMemory]) -> list[StoredMemory]:
    """Adds what `erase_with_history` erases with each: its duplicates, or its earlier versions."""
    found = {memory.seq: memory for memory in selected}
    for memory in selected:
        found.update((m.seq, m) for m in await _fetch(erasure, memory.duplicates))
        if memory.version > 1 and memory.is_current():
            filters = {"namespace": memory.namespace, "key": memory.body["key"]}
            async for page in memories.pages(erasure.board, memory.seq, **filters):
                found.update((m.seq, m) for m in page)
    return list(found.values())


async def _fetch(erasure: Erasure, seqs: Sequence[int]) -> list[StoredMemory]:
    found: list[StoredMemory] = []
    while seqs:
        batch, scanned = await memories.fetch_some(erasure.board, seqs, expired=True)
        found, seqs = found + batch, seqs[scanned:]
    return found
