"""Gives a board's entries their vectors: from Redis if it has them, else from the model."""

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
from blackboard.recall.service.model import TAG_BYTES, Model
from blackboard.recall.vectors import pack
from namespaces.board_store import BoardStore
from namespaces.stores import recall

_BATCH = 32
_BATCH_CHARACTERS = 16_000


def stored_id(id: str) -> str:
    """An entry's id as Redis has it: a memory's seq, or a topic's id."""
    return str(memory_seq(id) or id.removeprefix(FINDING_PREFIX))


def entry_id(stored: str) -> str:
    return memory_id(int(stored)) if len(stored) < 16 else FINDING_PREFIX + stored


class Backlog:
    def __init__(self, board: BoardStore, index: Index, model: Model) -> None:
        self._board, self._index, self._model = board, index, model
        self._queues: dict[str, dict[str, int]] = {}
        """By source: entries' ids, each with the board's count of erasures when it was read."""
        self._awaited: Counter[str] = Counter()
        self._changed = asyncio.Event()

    def __bool__(self) -> bool:
        return bool(self._queues)

    def clear(self, index: Index) -> None:
        self._index = index
        self._queues.clear()

    async def enter(self, entries: Sequence[tuple[str, IndexEntry]], erasures: int = 0) -> None:
        """Takes entries that were just added to the index, each with its source."""
        lacking = {entry.id for entry in await self._not_stored([e for _, e in entries])}
        for source, entry in entries:
            if entry.id in lacking:
                self._queues.setdefault(source, {})[entry.id] = erasures
        self._announce()

    def strike(self, ids: Iterable[str]) -> None:
        for id in ids:
            for source in [source for source, queue in self._queues.items() if id in queue]:
                del self._queues[source][id]
                if not self._queues[source]:
                    del self._queues[source]

    async def cleared(self, source: str, timeout: float) -> None:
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

    async def work(self) -> None:
        """Embeds one batch, or waits a moment for something to embed."""
        if not (self._queues and self._model.is_usable):
            with anyio.move_on_after(1):
                await self._changed.wait()
            return
        entries, erasures = self._next_batch()
        try:
            # Another gateway may have made them meanwhile.
            if lacking := await self._not_stored(entries):
                vectors = await self._model.embed([entry.passage for entry in lacking])
                if vectors is None:
                    return
                made = dict(zip(lacking, map(pack, vectors), strict=True))
                tagged = {stored_id(e.id): self._model.tag(e.passage) + v for e, v in made.items()}
                with suppress(LimitExceeded):  # In a full Redis they serve until a restart.
                    await recall.save_vectors(self._board, tagged, erasures)
                for entry, vector in made.items():
                    self._set(entry, vector)
            self.strike(e.id for e in entries if self._index.get(e.id) in (e, None))
        finally:
            self._announce()

    def _next_batch(self) -> tuple[list[IndexEntry], int]:
        # Sources take turns, so that one's bulk load does not hold up another's single memory.
        source = next(s for s in chain(self._awaited, self._queues) if s in self._queues)
        queue = self._queues[source] = self._queues.pop(source)
        if source in self._awaited:
            self._awaited[source] = self._awaited.pop(source)
        waiting = dict(islice(queue.items(), _BATCH))
        entries, room = [], _BATCH_CHARACTERS
        for id in waiting:
            if (entry := self._index.get(id)) is None:
                self.strike([id])
            elif room > 0:
                entries.append(entry)
                room -= len(entry.passage)
        return entries, min(waiting.values())

    async def _not_stored(self, entries: list[IndexEntry]) -> list[IndexEntry]:
        """Sets the vectors that Redis has, and gives the other entries."""
        if self._model.embedder is None:
            return entries
        stored = await recall.vectors(self._board, [stored_id(entry.id) for entry in entries])
        lacking = []
        for entry, found in zip(entries, stored, strict=True):
            if found and found.startswith(self._model.tag(entry.passage)):
                self._set(entry, found[TAG_BYTES:])
            else:
                lacking.append(entry)
        return lacking

    def _set(self, entry: IndexEntry, vector: bytes) -> None:
        if self._index.get(entry.id) == entry:
            self._index.set_vector(entry.id, vector)

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
