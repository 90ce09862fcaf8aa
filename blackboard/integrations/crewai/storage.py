"""CrewAI's `StorageBackend`."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

import numpy as np
from crewai.memory.storage.backend import EmbeddingDimensionMismatchError
from crewai.memory.types import MemoryRecord, ScopeInfo

from blackboard import Board
from blackboard.integrations.crewai.mirror import CachedRecord, RecordMirror, as_memory
from blackboard.integrations.shared_connection import BoardCall, ConnectedAdapter, SharedConnection

T = TypeVar("T")
ScoredRecords = list[tuple[MemoryRecord, float]]

_DELETE_BATCH = 32


def _parts(scope: str | None) -> list[str]:
    return [part for part in (scope or "").split("/") if part]


def _in_utc(moment: datetime) -> datetime:
    """CrewAI's times have no zone, and are UTC."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


@dataclass
class _RecordFilter:
    """A record must meet every part that is given."""

    scope: str | None = None
    categories: list[str] | None = None
    metadata: dict[str, Any] | None = None
    ids: Iterable[str] | None = None
    older_than: datetime | None = None

    async def select(self, mirror: RecordMirror) -> list[CachedRecord]:
        scope, ids = _parts(self.scope), None if self.ids is None else set(self.ids)
        return [
            entry
            for entry in await mirror.entries()
            if (ids is None or entry.record.id in ids) and self._matches(entry.record, scope)
        ]

    def _matches(self, record: MemoryRecord, scope: list[str]) -> bool:
        return (
            (not scope or _parts(record.scope)[: len(scope)] == scope)
            and (not self.categories or not set(self.categories).isdisjoint(record.categories))
            and all(record.metadata.get(k) == v for k, v in (self.metadata or {}).items())
            and (not self.older_than or _in_utc(record.created_at) < _in_utc(self.older_than))
        )


def _require_same_dimensions(sizes: Iterable[int]) -> None:
    first, *others = dict.fromkeys(filter(None, sizes)) or [0]
    if others:
        raise EmbeddingDimensionMismatchError(first, others[0])


async def _save(records: list[MemoryRecord], mirror: RecordMirror) -> None:
    stored = [len(entry.vector) for entry in await mirror.entries()]
    new = [len(record.embedding) for record in records if record.embedding is not None]
    _require_same_dimensions(stored + new)
    await mirror.board.remember_many(as_memory(record, mirror.namespace) for record in records)


async def _search(
    query: list[float], filter: _RecordFilter, limit: int, min_score: float, mirror: RecordMirror
) -> ScoredRecords:
    if not (entries := [entry for entry in await filter.select(mirror) if len(entry.vector)]):
        return []
    _require_same_dimensions([*(len(entry.vector) for entry in entries), len(query)])
    # The scale of CrewAI's own storage, which its thresholds and weights were chosen for.
    differences = np.stack([entry.vector for entry in entries]) - np.asarray(query, np.float32)
    scores = 1 / (1 + np.einsum("ij,ij->i", differences, differences))
    best = np.argsort(-scores, kind="stable")[: max(limit, 0)]
    return [(entries[at].to_record(), float(scores[at])) for at in best if scores[at] >= min_score]


async def _delete(filter: _RecordFilter, mirror: RecordMirror) -> int:
    ids = [entry.record.id for entry in await filter.select(mirror)]
    forget = partial(mirror.board.forget, namespace=mirror.namespace, wait=False)
    for start in range(0, len(ids), _DELETE_BATCH):
        await asyncio.gather(*(forget(key=id) for id in ids[start : start + _DELETE_BATCH]))
    return len(ids)


class BlackboardStorage(ConnectedAdapter):
    """Stores a crew's memory on a board: `Memory(storage=BlackboardStorage())`.

    Its methods are those of CrewAI's `StorageBackend`. Processes that use one namespace see each
    other's changes. Vectors of different sizes raise `EmbeddingDimensionMismatchError`. The
    storage connects on first use, so any method may raise the errors of `connect`.

    Args:
        board: The board's name.
        name: The source to act as, as for `connect`.
        url: The server's address, as for `connect`.
        token: The access token, as for `connect`.
        namespace: Where the records are stored. The default is `private/NAME/crewai`.
    """

    def __init__(
        self,
        board: str = "default",
        *,
        name: str | None = None,
        url: str | None = None,
        token: str | None = None,
        namespace: str | None = None,
    ) -> None:
        self._connection = SharedConnection(board, name, url, token)
        self._namespace = namespace
        self._mirror: RecordMirror | None = None

    def _with_mirror(self, call: Callable[[RecordMirror], Awaitable[T]]) -> BoardCall[T]:
        def run(board: Board) -> Awaitable[T]:
            if self._mirror is None or self._mirror.board is not board:
                namespace = self._namespace or f"private/{board.source}/crewai"
                self._mirror = RecordMirror(board, namespace)
            return call(self._mirror)

        return run

    def _entries(self, filter: _RecordFilter) -> list[CachedRecord]:
        return self._connection.run(self._with_mirror(filter.select))

    def save(self, records: list[MemoryRecord]) -> None:
        """Stores `records`, replacing any with the same ids."""
        self._connection.run(self._with_mirror(partial(_save, records)))

    async def asave(self, records: list[MemoryRecord]) -> None:
        """As `save`."""
        await self._connection.arun(self._with_mirror(partial(_save, records)))

    def update(self, record: MemoryRecord) -> None:
        """Stores `record`, replacing any with its id."""
        self.save([record])

    def search(
        self,
        query_embedding: list[float],
        scope_prefix: str | None = None,
        categories: list[str] | None = None,
        metadata_filter: dict[str, Any] | None = None,
        limit: int = 10,
        min_score: float = 0.0,
    ) -> ScoredRecords:
        """Finds the records nearest to a vector, by exact search.

        Args:
            query_embedding: The query's vector.
            scope_prefix: Only in this scope and those under it.
            categories: Only with one of these categories.
            metadata_filter: Only with these metadata values.
            limit: The most records to return.
            min_score: The lowest score to return. A score is 1 / (1 + squared distance).

        Returns:
            Pairs of a record and its score, best first.
        """
        filter = _RecordFilter(scope_prefix, categories, metadata_filter)
        call = partial(_search, query_embedding, filter, limit, min_score)
        return self._connection.run(self._with_mirror(call))

    async def asearch(self, *arguments: Any, **keywords: Any) -> ScoredRecords:
        """As `search`."""
        return await asyncio.to_thread(self.search, *arguments, **keywords)

    def delete(
        self,
        scope_prefix: str | None = None,
        categories: list[str] | None = None,
        record_ids: list[str] | None = None,
        older_than: datetime | None = None,
        metadata_filter: dict[str, Any] | None = None,
    ) -> int:
        """Erases the records that match all the given filters.

        Args:
            scope_prefix: Only in this scope and those under it.
            categories: Only with one of these categories.
            record_ids: Only with these ids. An empty list matches nothing.
            older_than: Only those created before this time. A naive time is UTC.
            metadata_filter: Only with these metadata values.

        Returns:
            The number of records erased.
        """
        filter = _RecordFilter(scope_prefix, categories, metadata_filter, record_ids, older_than)
        return self._connection.run(self._with_mirror(partial(_delete, filter)))

    async def adelete(self, *arguments: Any, **keywords: Any) -> int:
        """As `delete`."""
        return await asyncio.to_thread(self.delete, *arguments, **keywords)

    def reset(self, scope_prefix: str | None = None) -> None:
        """Erases the records in and under `scope_prefix`, or all of them."""
        self.delete(scope_prefix)

    def get_record(self, record_id: str) -> MemoryRecord | None:
        """Returns the record with this id, or None."""
        entries = self._entries(_RecordFilter(ids=[record_id]))
        return entries[0].to_record() if entries else None

    def list_records(
        self, scope_prefix: str | None = None, limit: int = 200, offset: int = 0
    ) -> list[MemoryRecord]:
        """Returns `limit` records in and under `scope_prefix`, newest first, from `offset`."""
        entries = self._entries(_RecordFilter(scope_prefix))
        entries.sort(key=lambda entry: _in_utc(entry.record.created_at), reverse=True)
        return [entry.to_record() for entry in entries[offset:][: max(limit, 0)]]

    def get_scope_info(self, scope: str) -> ScopeInfo:
        """Returns the record count, categories, dates and child scopes of `scope`."""
        records, depth = [e.record for e in self._entries(_RecordFilter(scope))], len(_parts(scope))
        times = [record.created_at for record in records]
        below = (parts for record in records if len(parts := _parts(record.scope)) > depth)
        return ScopeInfo(
            path="/" + "/".join(_parts(scope)),
            record_count=len(records),
            categories=sorted({name for record in records for name in record.categories}),
            oldest_record=min(times, key=_in_utc, default=None),
            newest_record=max(times, key=_in_utc, default=None),
            child_scopes=sorted({"/" + "/".join(parts[: depth + 1]) for parts in below}),
        )

    def list_scopes(self, parent: str = "/") -> list[str]:
        """Returns the scopes directly under `parent`."""
        return self.get_scope_info(parent).child_scopes

    def list_categories(self, scope_prefix: str | None = None) -> dict[str, int]:
        """Returns the number of records of each category, in and under `scope_prefix`."""
        entries = self._entries(_RecordFilter(scope_prefix))
        return dict(Counter(name for entry in entries for name in entry.record.categories))

    def count(self, scope_prefix: str | None = None) -> int:
        """Returns the number of records in and under `scope_prefix`."""
        return len(self._entries(_RecordFilter(scope_prefix)))
