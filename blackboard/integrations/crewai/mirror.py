"""A crew's records as memories, and a copy of them in this process for search by vector.

CrewAI embeds with its own model, so the board's index cannot answer its searches. A memory's key
is the record's id, its text the content, and its evidence the other fields and the vector.
"""

import asyncio
from typing import Any, NamedTuple

import numpy as np
from crewai.memory.types import MemoryRecord
from numpy.typing import NDArray

from blackboard import Board, CursorLost, Event, Memory
from blackboard.model.operations.events import ReadEvents

_FLOAT = np.dtype("<f4")


class CachedRecord(NamedTuple):
    record: MemoryRecord
    """Without its embedding."""
    vector: NDArray[np.float32]

    def to_record(self) -> MemoryRecord:
        """Returns a copy, with its embedding, that the caller may change."""
        embedding = self.vector.tolist() or None
        return self.record.model_copy(update={"embedding": embedding}, deep=True)


def as_memory(record: MemoryRecord, namespace: str) -> dict[str, Any]:
    is_blank = not record.content.strip()
    fields = record.model_dump(exclude=set() if is_blank else {"content"})
    vector = np.asarray(() if record.embedding is None else record.embedding, _FLOAT)
    return {
        "text": "(empty)" if is_blank else record.content,
        "namespace": namespace,
        "key": record.id,
        # Not base64, which may by chance contain something that looks like a credential.
        "evidence": [{"record": fields, "vector": vector.tobytes().hex()}],
    }


class RecordMirror:
    """Follows the board's log, so that it sees what other processes write and forget."""

    def __init__(self, board: Board, namespace: str) -> None:
        self.board = board
        self.namespace = namespace
        self._entries: dict[str, CachedRecord] = {}
        self._cursor: str | None = None
        self._lock = asyncio.Lock()

    async def entries(self) -> list[CachedRecord]:
        async with self._lock:
            if self._cursor is None or not await self._apply_new_events():
                await self._load()
            return list(self._entries.values())

    async def _load(self) -> None:
        self._cursor, self._entries = None, {}
        start = (await self.board._call(ReadEvents())).cursor
        async for memory in self.board.memories(namespace=self.namespace):
            self._add(memory)
        self._cursor = start

    async def _apply_new_events(self) -> bool:
        """Returns False if anything but additions has happened, so that all must be reloaded."""
        head = (await self.board.summary()).seq
        while True:
            try:
                found = await self.board._call(ReadEvents(types=["memory.*"], after=self._cursor))
            except CursorLost:
                return False
            for event in found.events:
                if event.namespace not in (None, self.namespace):
                    continue
                if event.type != "memory.added" or event.erased:
                    return False
                self._add(event)
            is_stuck, self._cursor = found.cursor == self._cursor, found.cursor
            if is_stuck or int(found.cursor.partition("@")[0]) >= head:
                return True

    def _add(self, memory: Memory | Event) -> None:
        stored = memory.evidence[0] if memory.evidence else None
        if isinstance(stored, dict) and stored.keys() >= {"record", "vector"}:
            record = MemoryRecord.model_validate({"content": memory.text, **stored["record"]})
            vector = np.frombuffer(bytes.fromhex(stored["vector"]), _FLOAT)
            self._entries[record.id] = CachedRecord(record, vector)
