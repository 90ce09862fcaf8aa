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
from blackboard.integrations.langgraph.layout import key, words

Labels = tuple[str, ...]

_LONGEST_NAMESPACE = 200
_MOST_HITS = 1000
_UNINDEXED = "(not indexed)"
_REFRESH_SHARE = 0.1
"""A read renews an item once this much of its life has passed, since renewing writes a version."""


def _lines(value: Any, label: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for field, part in value.items():
            yield from _lines(part, str(field))
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _lines(part, label)
    elif value is not None:
        yield f"{label}: {value}"


def _stored(memory: Memory | Hit) -> dict[str, Any] | None:
    """The item in a memory; None for a memory that something else put in our namespaces."""
    found = memory.evidence[0] if memory.evidence else None
    return found if isinstance(found, dict) and found.keys() >= {"labels", "value"} else None


def _fields(memory: Memory | Hit) -> dict[str, Any]:
    stored = memory.evidence[0]
    return {
        "namespace": tuple(stored["labels"]),
        "key": memory.key,
        "value": stored["value"],
        "created_at": datetime.fromisoformat(stored["created"]),
        "updated_at": datetime.fromisoformat(stored["updated"]),
    }


class Items:
    def __init__(self, board: Board, root: str) -> None:
        self._board = board
        self._root = root
        self._directory = Blobs(board, root)

    def _namespace(self, labels: Labels) -> str:
        name = "/".join([self._root, *(quote(label, safe="@: ") for label in labels)])
        if len(name) <= _LONGEST_NAMESPACE:
            return name
        return f"{self._root}/#{sha256(name.encode()).hexdigest()[:32]}"

    async def _memory(self, labels: Labels, key: str) -> Memory | None:
        memory = await self._board.memory(key, namespace=self._namespace(labels))
        return memory if memory and _stored(memory) else None

    async def get(self, op: GetOp) -> Item | None:
        if (memory := await self._memory(op.namespace, op.key)) is None:
            return None
        if op.refresh_ttl:
            await self._refresh(memory)
        return Item(**_fields(memory))

    async def _refresh(self, memory: Memory | Hit) -> None:
        ttl, age = memory.evidence[0].get("ttl"), datetime.now(UTC) - memory.observed_at
        if not ttl or age.total_seconds() < ttl * _REFRESH_SHARE:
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
            # A put may have come between the look and the deletion.
            if await self._is_in_use(labels):
                await self._directory.put({key(*labels): b""})

    async def _is_in_use(self, labels: Labels) -> bool:
        return bool(await anext(self._board.memories(namespace=self._namespace(labels)), None))

    async def _under(self, prefix: Labels) -> list[Labels]:
        return [tuple(words(name)) async for name in self._directory.keys(key(*prefix))]

    async def namespaces(self, op: ListNamespacesOp) -> list[Labels]:
        found: list[Labels] = []
        for labels in sorted(await self._under(())):
            if len(found) >= op.offset + op.limit:
                break
            if (
                labels[: op.max_depth] not in found[-1:]
                and all(filters.matches(labels, each) for each in op.match_conditions or ())
                and await self._is_in_use(labels)
            ):
                found.append(labels[: op.max_depth])
        return found[op.offset :]

    async def search(self, op: SearchOp) -> list[SearchItem]:
        """What recall finds for the query, best first; then the other items, newest first."""
        names = [self._namespace(labels) for labels in await self._under(op.namespace_prefix)]
        wanted = op.offset + op.limit
        found: list[Memory | Hit] = []
        if names and op.query and op.query.strip():
            found += await self._hits(op, names, wanted)
        if len(found) < wanted:
            seen = {(each.namespace, each.key) for each in found}
            rest = [
                memory
                for name in names
                async for memory in self._board.memories(namespace=name)
                if (name, memory.key) not in seen and _passes(memory, op)
            ]
            found += sorted(rest, key=lambda memory: memory.evidence[0]["updated"], reverse=True)
        found = found[op.offset : wanted]
        if op.refresh_ttl:
            await asyncio.gather(*map(self._refresh, found))
        return [SearchItem(**_fields(each), score=getattr(each, "score", None)) for each in found]

    async def _hits(self, op: SearchOp, names: list[str], wanted: int) -> list[Hit]:
        """Scores compare only within one answer, so several namespaces are searched as one."""
        within, k = set(names), max(wanted * 2, 20)
        while True:
            k = min(k, _MOST_HITS)
            only = names[0] if len(names) == 1 else None
            hits = await self._board.recall(str(op.query), k=k, namespace=only)
            ours = [
                hit
                for hit in hits
                if hit.namespace in within and _passes(hit, op) and hit.evidence[0]["indexed"]
            ]
            if len(ours) >= wanted or len(hits) < k or (k == _MOST_HITS and only):
                return ours
            if k == _MOST_HITS:
                # The rest of the board crowds ours out.
                seen = {hit.id for hit in ours}
                more = [hit for name in names for hit in await self._hits(op, [name], wanted)]
                return ours + sorted((h for h in more if h.id not in seen), key=lambda h: -h.score)
            k *= 8


def _passes(memory: Memory | Hit, op: SearchOp) -> bool:
    return (stored := _stored(memory)) is not None and filters.passes(stored["value"], op.filter)
