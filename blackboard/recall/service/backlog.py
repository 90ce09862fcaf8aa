"""Sets the vectors of a board's entries: from Redis if it has them, else from the model."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, islice

import anyio

from blackboard.model.errors import LimitExceeded
from blackboard.model.memories import FINDING_PREFIX, memory_id, memory_seq
from blackboard.recall.entry import IndexEntry
from blackboard.recall.index import Index
from blackboard.recall.service.embedding_model import TAG_BYTES, EmbeddingModel
from blackboard.recall.vectors import pack
from namespaces.board_store import BoardStore
from namespaces.stores import recall

_MAX_BATCH = 32
_MAX_BATCH_CHARS = 16_000


def stored_id(id: str) -> str:
    """An entry's id as Redis has it: a memory's seq, or a topic's id."""
    return str(memory_seq(id) or id.removeprefix(FINDING_PREFIX))


def entry_id(stored: str) -> str:
    return memory_id(int(stored)) if len(stored) < 16 else FINDING_PREFIX + stored


class EmbeddingBacklog:
    def __init__(self, board: BoardStore, index: Index, model: EmbeddingModel) -> None:
        self._board, self._index, self._model = board, index, model
        self._queues: dict[str, dict[str, int]] = {}
        """By source: entries' ids, each with the board's count of erasures when it was read."""
        self._awaited: Counter[str] = Counter()
        self._changed = asyncio.Event()

    def clear(self, index: Index) -> None:
        self._index = index
        self._queues.clear()

    async def add(self, entries: Sequence[tuple[str, IndexEntry]], erasures: int = 0) -> None:
        """Takes entries that were just added to the index, each with its source."""
        missing = {entry.id for entry in await self._load_stored([e for _, e in entries])}
        for source, entry in entries:
            if entry.id in missing:
                self._queues.setdefault(source, {})[entry.id] = erasures
        self._notify()

    def discard(self, ids: Iterable[str]) -> None:
        for id in ids:
            for source in [source for source, queue in self._queues.items() if id in queue]:
                del self._queues[source][id]
                if not self._queues[source]:
                    del self._queues[source]

    async def wait_for(self, source: str, timeout: float) -> None:
        """Puts a source's entries first, and waits until they have vectors or the model fails."""
        self._awaited[source] += 1
        try:
            with anyio.move_on_after(timeout):
                while source in self._queues and self._model.is_usable:
                    await self._changed.wait()
        finally:
            self._awaited -= Counter([source])

    def length(self, source: str) -> int:
        return len(self._queues.get(source, ()))

    async def embed_batch(self) -> None:
        """Embeds one batch, or waits until there is one and the model works."""
        if not self._queues:
            await self._changed.wait()
            return
        if not self._model.is_usable:
            await self._model.wait_usable()
            return
        entries, erasures = self._next_batch()
        try:
            # Another gateway may have made them meanwhile.
            if missing := await self._load_stored(entries):
                vectors = await self._model.embed([entry.passage for entry in missing])
                if vectors is None:
                    return
                packed = dict(zip(missing, map(pack, vectors), strict=True))
                tag = self._model.tag
                tagged = {stored_id(e.id): tag(e.passage) + vector for e, vector in packed.items()}
                with suppress(LimitExceeded):  # If Redis is full, they last until a restart.
                    await recall.save_vectors(self._board, tagged, erasures)
                self._set(packed.items())
            self.discard(e.id for e in entries if self._index.get(e.id) in (e, None))
        finally:
            self._notify()

    def _next_batch(self) -> tuple[list[IndexEntry], int]:
        # Sources take turns, so that one's bulk load does not hold up another's single memory.
        source = next(s for s in chain(self._awaited, self._queues) if s in self._queues)
        queue = self._queues[source] = self._queues.pop(source)
        if source in self._awaited:
            self._awaited[source] = self._awaited.pop(source)
        waiting = dict(islice(queue.items(), _MAX_BATCH))
        entries, chars_left = [], _MAX_BATCH_CHARS
        for id in waiting:
            if (entry := self._index.get(id)) is None:
                self.discard([id])
            elif chars_left > 0:
                entries.append(entry)
                chars_left -= len(entry.passage)
        return entries, min(waiting.values())

    async def _load_stored(self, entries: list[IndexEntry]) -> list[IndexEntry]:
        """Sets the vectors that Redis has, and returns the other entries."""
        if self._model.embedder is None:
            return entries
        stored = await recall.vectors(self._board, [stored_id(entry.id) for entry in entries])
        missing, valid = [], []
        for entry, found in zip(entries, stored, strict=True):
            if found and found.startswith(self._model.tag(entry.passage)):
                valid.append((entry, found[TAG_BYTES:]))
            else:
                missing.append(entry)
        self._set(valid)
        return missing

    def _set(self, vectors: Iterable[tuple[IndexEntry, bytes]]) -> None:
        current = self._index.get
        self._index.set_vectors({e.id: vector for e, vector in vectors if current(e.id) == e})

    def _notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
