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
from blackboard.integrations.crewai.mirror import Entry, Mirror, as_memory
from blackboard.integrations.shared_connection import Connected, SharedConnection, Work

T = TypeVar("T")
Found = list[tuple[MemoryRecord, float]]

_AT_ONCE = 32


def _parts(scope: str | None) -> list[str]:
    return [part for part in (scope or "").split("/") if part]


def _in_utc(moment: datetime) -> datetime:
    """CrewAI's times have no zone, and are UTC."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


@dataclass
class _Filter:
    """A record must meet every part that is given."""

    scope: str | None = None
    categories: list[str] | None = None
    metadata: dict[str, Any] | None = None
    ids: Iterable[str] | None = None
    older_than: datetime | None = None

    async def among(self, mirror: Mirror) -> list[Entry]:
        scope, ids = _parts(self.scope), None if self.ids is None else set(self.ids)
        return [
            entry
            for entry in await mirror.entries()
            if (ids is None or entry.record.id in ids) and self._passes(entry.record, scope)
        ]

    def _passes(self, record: MemoryRecord, scope: list[str]) -> bool:
        return (
            (not scope or _parts(record.scope)[: len(scope)] == scope)
            and (not self.categories or not set(self.categories).isdisjoint(record.categories))
            and all(record.metadata.get(k) == v for k, v in (self.metadata or {}).items())
            and (not self.older_than or _in_utc(record.created_at) < _in_utc(self.older_than))
        )


def _require_one_size(sizes: Iterable[int]) -> None:
    first, *others = dict.fromkeys(filter(None, sizes)) or [0]
    if others:
        raise EmbeddingDimensionMismatchError(first, others[0])


async def _save(records: list[MemoryRecord], mirror: Mirror) -> None:
    stored = [len(entry.vector) for entry in await mirror.entries()]
    new = [len(record.embedding) for record in records if record.embedding is not None]
    _require_one_size(stored + new)
    await mirror.board.remember_many(as_memory(record, mirror.namespace) for record in records)


async def _search(
    query: list[float], wanted: _Filter, limit: int, least: float, mirror: Mirror
) -> Found:
    if not (entries := [entry for entry in await wanted.among(mirror) if len(entry.vector)]):
        return []
    _require_one_size([*(len(entry.vector) for entry in entries), len(query)])
    # The scale of CrewAI's own storage, which its thresholds and weights were chosen for.
    gaps = np.stack([entry.vector for entry in entries]) - np.asarray(query, np.float32)
    scores = 1 / (1 + np.einsum("ij,ij->i", gaps, gaps))
    best = np.argsort(-scores, kind="stable")[: max(limit, 0)]
    return [(entries[at].whole(), float(scores[at])) for at in best if scores[at] >= least]


async def _delete(wanted: _Filter, mirror: Mirror) -> int:
    ids = [entry.record.id for entry in await wanted.among(mirror)]
    forget = partial(mirror.board.forget, namespace=mirror.namespace, wait=False)
    for start in range(0, len(ids), _AT_ONCE):
        await asyncio.gather(*(forget(key=id) for id in ids[start : start + _AT_ONCE]))
    return len(ids)


class BlackboardStorage(Connected):
    """Keeps a crew's memory on a board: `Memory(storage=BlackboardStorage())`.

    `board`, `name`, `url` and `token` are as for `connect`. Records are memories in `namespace`,
    by default `private/NAME/crewai`. Processes that use one namespace see each other's changes.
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
        self._board = SharedConnection(board, name, url, token)
        self._namespace = namespace
        self._mirror: Mirror | None = None

    def _work(self, work: Callable[[Mirror], Awaitable[T]]) -> Work[T]:
        def on(board: Board) -> Awaitable[T]:
            if self._mirror is None or self._mirror.board is not board:
                self._mirror = Mirror(board, self._namespace or f"private/{board.source}/crewai")
            return work(self._mirror)

        return on

    def _entries(self, wanted: _Filter) -> list[Entry]:
        return self._board.run(self._work(wanted.among))

    def save(self, records: list[MemoryRecord]) -> None:
        self._board.run(self._work(partial(_save, records)))

    async def asave(self, records: list[MemoryRecord]) -> None:
        await self._board.arun(self._work(partial(_save, records)))

    def update(self, record: MemoryRecord) -> None:
        self.save([record])

    def search(
        self,
        query_embedding: list[float],
        scope_prefix: str | None = None,
        categories: list[str] | None = None,
        metadata_filter: dict[str, Any] | None = None,
        limit: int = 10,
        min_score: float = 0.0,
    ) -> Found:
        wanted = _Filter(scope_prefix, categories, metadata_filter)
        work = partial(_search, query_embedding, wanted, limit, min_score)
        return self._board.run(self._work(work))

    async def asearch(self, *arguments: Any, **keywords: Any) -> Found:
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
        """Erases the records that meet all the filters. An empty `record_ids` erases none."""
        wanted = _Filter(scope_prefix, categories, metadata_filter, record_ids, older_than)
        return self._board.run(self._work(partial(_delete, wanted)))

    async def adelete(self, *arguments: Any, **keywords: Any) -> int:
        """As `delete`."""
        return await asyncio.to_thread(self.delete, *arguments, **keywords)

    def reset(self, scope_prefix: str | None = None) -> None:
        self.delete(scope_prefix)

    def get_record(self, record_id: str) -> MemoryRecord | None:
        return next((entry.whole() for entry in self._entries(_Filter(ids=[record_id]))), None)

    def list_records(
        self, scope_prefix: str | None = None, limit: int = 200, offset: int = 0
    ) -> list[MemoryRecord]:
        entries = self._entries(_Filter(scope_prefix))
        entries.sort(key=lambda entry: _in_utc(entry.record.created_at), reverse=True)
        return [entry.whole() for entry in entries[offset:][: max(limit, 0)]]

    def get_scope_info(self, scope: str) -> ScopeInfo:
        records, depth = [e.record for e in self._entries(_Filter(scope))], len(_parts(scope))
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
        return self.get_scope_info(parent).child_scopes

    def list_categories(self, scope_prefix: str | None = None) -> dict[str, int]:
        entries = self._entries(_Filter(scope_prefix))
        return dict(Counter(name for entry in entries for name in entry.record.categories))

    def count(self, scope_prefix: str | None = None) -> int:
        return len(self._entries(_Filter(scope_prefix)))
