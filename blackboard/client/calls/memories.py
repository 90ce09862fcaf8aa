"""A board's calls on long-term memory."""

from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

import anyio
import anyio.lowlevel

from blackboard.client.handles import Calls
from blackboard.model.errors import BlackboardError, InvalidInput
from blackboard.model.memories import (
    Forgotten,
    Hit,
    Improved,
    Kind,
    Memory,
    MemoryStatus,
    Mode,
    Relation,
)
from blackboard.model.operations.remembering import (
    Feedback,
    Forget,
    Improve,
    ListMemories,
    NewMemory,
    ReadMemory,
    ReadMemoryStatus,
    Recall,
    Remember,
    RememberMany,
)

_PART_MEMORIES = 100
_PART_BYTES = 128 * 1024


class MemoryCalls(Calls):
    async def remember(
        self,
        text: str,
        *,
        title: str | None = None,
        kind: Kind = "semantic",
        namespace: str | None = None,
        key: str | None = None,
        if_version: int | None = None,
        entities: Iterable[str] = (),
        relations: Iterable[Sequence[str] | Mapping[str, str] | Relation] = (),
        evidence: Iterable[Any] = (),
        thread: str | None = None,
        observed_at: datetime | None = None,
        ttl: float | timedelta | None = None,
        idempotency_key: str | None = None,
    ) -> Memory:
        """Keeps a memory, and returns once it is on disk.

        The same `key` again replaces it, and history keeps the old one. With `if_version`, it
        raises `VersionMismatch` unless the key is at that version (0: not in use). A relation is
        `(subject, predicate, object)`. Text that looks like a credential raises `InvalidInput`,
        except in a private namespace.
        """
        request = Remember.of(
            text=text,
            title=title,
            kind=kind,
            namespace=namespace,
            key=key,
            if_version=if_version,
            entities=entities,
            relations=relations,
            evidence=evidence,
            thread=thread,
            observed_at=observed_at,
            ttl=ttl,
            idempotency_key=idempotency_key,
        )
        return await self._call(request)

    async def remember_many(self, memories: Iterable[Mapping[str, Any]]) -> list[Memory]:
        """`remember` for many, each given as its keywords. They are written in order.

        All are checked first, so bad input or a credential writes nothing. If the server refuses
        one later, the error's `details["written"]` says how many were written.
        """
        done: list[Memory] = []
        for part in await self._checked_parts(memories):
            try:
                done += await self._call(RememberMany.model_construct(memories=part))
            except BlackboardError as error:
                error.details["written"] = len(done)
                if "index" in error.details:
                    error.details["index"] += len(done)
                if done:
                    error.add_note(f"The first {len(done):,} were written.")
                raise
        return done

    async def _checked_parts(self, memories: Iterable[Mapping[str, Any]]) -> list[list[NewMemory]]:
        limits = self._connection.welcome.limits
        most = min(_PART_MEMORIES, limits.list_items, limits.writes_per_second)
        parts: list[list[NewMemory]] = []
        size = 0
        for index, fields in enumerate(memories):
            try:
                new = NewMemory.parse(fields, limits)
                new.refuse_credentials(self._connection.welcome.name)
            except InvalidInput as error:
                message = f"memories[{index}]: {error.message}"
                raise type(error)(message, index=index, **error.details) from None
            length = len(new.model_dump_json(exclude_defaults=True).encode())
            if not parts or len(parts[-1]) == most or size + length > _PART_BYTES:
                parts.append([])
                size = 0
            parts[-1].append(new)
            size += length
            await anyio.lowlevel.checkpoint()
        return parts

    async def recall(
        self,
        query: str,
        *,
        k: int = 10,
        mode: Mode = "auto",
        kind: Kind | None = None,
        namespace: str | None = None,
        at: int | datetime | None = None,
    ) -> list[Hit]:
        """The `k` memories and findings that best answer the query, best first.

        It sees all that this caller has written. `mode="vector"` raises `SetupError` if the server
        has no embedding model; the other modes need none.
        """
        request = Recall.of(query=query, k=k, mode=mode, kind=kind, namespace=namespace, at=at)
        return await self._call(request)

    async def memory(
        self, key: str, *, namespace: str | None = None, at: int | datetime | None = None
    ) -> Memory | None:
        """The memory under a key, or None. The namespace is one's own unless another is named."""
        return await self._call(ReadMemory.of(key=key, namespace=namespace, at=at))

    def memories(
        self,
        *,
        namespace: str | None = None,
        kind: Kind | None = None,
        key: str | None = None,
        source: str | None = None,
        thread: str | None = None,
        at: int | datetime | None = None,
        history: bool = False,
    ) -> AsyncIterator[Memory]:
        """Current memories, oldest first. `history` adds those that were replaced or folded."""
        return self._list(
            ListMemories.of(
                namespace=namespace,
                kind=kind,
                key=key,
                source=source,
                thread=thread,
                at=at,
                history=history,
            )
        )

    async def feedback(self, id: str, *, helpful: bool, query: str | None = None) -> None:
        """Says whether a hit helped, which moves it up or down for queries like that one.

        `query` is by default this caller's last one that gave the hit. Raises `NotFound`.
        """
        await self._call(Feedback.of(id=id, helpful=helpful, query=query))

    async def improve(self) -> Improved:
        """Folds duplicates, and returns once the index has every link and vote."""
        return await self._call(Improve.of())

    async def forget(
        self,
        *,
        id: str | None = None,
        key: str | None = None,
        subject: str | None = None,
        source: str | None = None,
        namespace: str | None = None,
    ) -> Forgotten:
        """Erases for good the memories and observations that match all the filters.

        What rested on them is weighed again. On the embedded Redis it returns once the files are
        rewritten. An agent forgets only where it may write; otherwise it raises `Forbidden`.
        """
        request = Forget.of(id=id, key=key, subject=subject, source=source, namespace=namespace)
        return await self._call(request)

    async def memory_status(self) -> MemoryStatus:
        """Which embedding model the server uses, and how many memories wait for their vectors."""
        return await self._call(ReadMemoryStatus.of())
