"""A store's items as memories, so that the board's recall searches them.

Each store namespace is a namespace of the board, under one root. An item's memory has the item's
key, its searchable words as text, and the item itself as its evidence. The root's blobs list the
store namespaces that are in use.
"""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any
from urllib.parse import quote

from langgraph.store.base import (
    GetOp,
    Item,
    ListNamespacesOp,
    PutOp,
    SearchItem,
    SearchOp,
    get_text_at_path,
)

from blackboard import Blobs, Board, Hit, Memory, VersionMismatch
from blackboard.integrations.langgraph import filters
from blackboard.integrations.langgraph.layout import key, split_key

Labels = tuple[str, ...]

_MAX_NAMESPACE_CHARS = 200
_MAX_HITS = 1000
_UNINDEXED = "(not indexed)"
_REFRESH_FRACTION = 0.1
"""A read renews an item only after this much of its TTL, because renewing writes a version."""


def _lines(value: Any, label: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for field, part in value.items():
            yield from _lines(part, str(field))
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _lines(part, label)
    elif value is not None:
        yield f"{label}: {value}"


def _stored_item(memory: Memory | Hit) -> dict[str, Any] | None:
    """The item in a memory; None for a memory that something else put in our namespaces."""
    found = memory.evidence[0] if memory.evidence else None
    return found if isinstance(found, dict) and found.keys() >= {"labels", "value"} else None


def _item_fields(memory: Memory | Hit) -> dict[str, Any]:
    stored = memory.evidence[0]
    return {
        "namespace": tuple(stored["labels"]),
        "key": memory.key,
        "value": stored["value"],
        "created_at": datetime.fromisoformat(stored["created"]),
        "updated_at": datetime.fromisoformat(stored["updated"]),
    }


class ItemStore:
    def __init__(self, board: Board, root: str) -> None:
        self._board = board
        self._root = root
        self._directory = Blobs(board, root)

    def _namespace(self, labels: Labels) -> str:
        name = "/".join([self._root, *(quote(label, safe="@: ") for label in labels)])
        if len(name) <= _MAX_NAMESPACE_CHARS:
            return name
        return f"{self._root}/#{sha256(name.encode()).hexdigest()[:32]}"

    async def _memory(self, labels: Labels, key: str) -> Memory | None:
        memory = await self._board.memory(key, namespace=self._namespace(labels))
        return memory if memory and _stored_item(memory) else None

    async def get(self, op: GetOp) -> Item | None:
        if (memory := await self._memory(op.namespace, op.key)) is None:
            return None
        if op.refresh_ttl:
            await self._refresh(memory)
        return Item(**_item_fields(memory))

    async def _refresh(self, memory: Memory | Hit) -> None:
        ttl, age = memory.evidence[0].get("ttl"), datetime.now(UTC) - memory.observed_at
        if not ttl or age.total_seconds() < ttl * _REFRESH_FRACTION:
            return
        current = await self._board.memory(str(memory.key), namespace=memory.namespace)
        if current is not None and current.id == memory.id:
            kept = current.model_dump(include={"text", "namespace", "key", "evidence", "ttl"})
            with suppress(VersionMismatch):
                await self._board.remember(**kept, if_version=current.version)

    async def put(self, op: PutOp, fields: Sequence[str] | None) -> None:
        if op.value is None:
            return await self._delete(op.namespace, op.key)
        value, now = dict(op.value), datetime.now(UTC).isoformat()
        paths = fields if op.index is None else op.index or ()
        found = (
            _lines(value)
            if paths is None
            else (text for path in paths for text in get_text_at_path(value, path))
        )
        text, ttl = "\n".join(found).strip(), op.ttl * 60 if op.ttl else None
        before = await self._memory(op.namespace, op.key)
        stored = {
            "labels": op.namespace,
            "value": value,
            "created": before.evidence[0]["created"] if before else now,
            "updated": now,
            "indexed": bool(text),
            "ttl": ttl,
        }
        await self._board.remember(
            text or _UNINDEXED,
            namespace=self._namespace(op.namespace),
            key=op.key,
            evidence=[stored],
            ttl=ttl,
        )
        return await self._directory.put({key(*op.namespace): b""})

    async def _delete(self, labels: Labels, name: str) -> None:
        await self._board.forget(key=name, namespace=self._namespace(labels), wait=False)
        if not await self._is_in_use(labels):
            await self._directory.delete(key(*labels))
            # A put may have come between the check and the deletion.
            if await self._is_in_use(labels):
                await self._directory.put({key(*labels): b""})

    async def _is_in_use(self, labels: Labels) -> bool:
        return bool(await anext(self._board.memories(namespace=self._namespace(labels)), None))

    async def _list_labels(self, prefix: Labels) -> list[Labels]:
        return [tuple(split_key(name)) async for name in self._directory.keys(key(*prefix))]

    async def namespaces(self, op: ListNamespacesOp) -> list[Labels]:
        found: list[Labels] = []
        for labels in sorted(await self._list_labels(())):
            if len(found) >= op.offset + op.limit:
                break
            if (
                labels[: op.max_depth] not in found[-1:]
                and all(filters.matches_namespace(labels, c) for c in op.match_conditions or ())
                and await self._is_in_use(labels)
            ):
                found.append(labels[: op.max_depth])
        return found[op.offset :]

    async def search(self, op: SearchOp) -> list[SearchItem]:
        """Returns the query's hits, best first, and then the other items, newest first."""
        wanted = filters.compile_filter(op.filter)
        names = [self._namespace(labels) for labels in await self._list_labels(op.namespace_prefix)]
        count = op.offset + op.limit
        found: list[Memory | Hit] = []
        if names and op.query and op.query.strip():
            found += await self._hits(op, names, count)
        if len(found) < count:
            seen = {(item.namespace, item.key) for item in found}
            rest = [
                memory
                for name in names
                async for memory in self._board.memories(namespace=name)
                if (name, memory.key) not in seen and _matches(memory, wanted)
            ]
            found += sorted(rest, key=lambda memory: memory.evidence[0]["updated"], reverse=True)
        found = found[op.offset : count]
        if op.refresh_ttl:
            await asyncio.gather(*map(self._refresh, found))
        return [
            SearchItem(**_item_fields(item), score=getattr(item, "score", None)) for item in found
        ]

    async def _hits(self, op: SearchOp, names: list[str], count: int) -> list[Hit]:
        """Scores compare only within one recall, so several namespaces are searched as one."""
        within, k = set(names), max(count * 2, 20)
        wanted = filters.compile_filter(op.filter)
        while True:
            k = min(k, _MAX_HITS)
            only = names[0] if len(names) == 1 else None
            hits = await self._board.recall(str(op.query), k=k, namespace=only)
            matching = [
                hit
                for hit in hits
                if hit.namespace in within and _matches(hit, wanted) and hit.evidence[0]["indexed"]
            ]
            if len(matching) >= count or len(hits) < k or (k == _MAX_HITS and only):
                return matching
            if k == _MAX_HITS:
                # Hits from other namespaces filled the results, so search each of ours alone.
                seen = {hit.id for hit in matching}
                more = [hit for name in names for hit in await self._hits(op, [name], count)]
                more = [hit for hit in more if hit.id not in seen]
                return matching + sorted(more, key=lambda hit: -hit.score)
            k *= 8


def _matches(memory: Memory | Hit, wanted: filters.Predicate) -> bool:
    stored = _stored_item(memory)
    return stored is not None and wanted(stored["value"])
