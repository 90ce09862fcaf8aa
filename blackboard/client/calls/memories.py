"""A board's calls on long-term memory."""

from bisect import bisect
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import accumulate
from typing import Any

import anyio
import anyio.lowlevel

from blackboard.client.handles import Calls
from blackboard.client.pacing import Pace
from blackboard.model.errors import BlackboardError, InvalidInput, RateLimited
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
from blackboard.model.operations.erasure import Forget
from blackboard.model.operations.memories import (
    Improve,
    ListMemories,
    NewMemory,
    ReadMemory,
    Remember,
    RememberMany,
)
from blackboard.model.operations.recall import Feedback, ReadMemoryStatus, Recall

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
        one later, the error's `details["written"]` says how many were written. It slows down while
        others write to the board.
        """
        checked, sizes = await self._checked(memories)
        limits = self._connection.welcome.limits
        done: list[Memory] = []
        pace = Pace()
        while (start := len(done)) < len(checked):
            most = min(pace.size, limits.list_items, limits.writes_per_second)
            fitting = bisect(list(accumulate(sizes[start : start + most])), _PART_BYTES)
            part = checked[start : start + max(fitting, 1)]
            try:
                done += await self._call(RememberMany.model_construct(memories=part))
            except RateLimited as error:
                await anyio.sleep(error.details["retry_after"])
                continue
            except BlackboardError as error:
                error.details["written"] = start
                if "index" in error.details:
                    error.details["index"] += start
                if done:
                    error.add_note(f"The first {start:,} were written.")
                raise
            if len(done) < len(checked):
                await pace.after_part(done[start].seq, done[-1].seq)
        return done

    async def _checked(
        self, memories: Iterable[Mapping[str, Any]]
    ) -> tuple[list[NewMemory], list[int]]:
        """The memories, and the bytes that each takes."""
        welcome = self._connection.welcome
        checked, sizes = [], []
        for index, fields in enumerate(memories):
            try:
                new = NewMemory.parse(fields, welcome.limits)
                new.refuse_credentials(welcome.name)
            except InvalidInput as error:
                message = f"memories[{index}]: {error.message}"
                raise type(error)(message, index=index, **error.details) from None
            checked.append(new)
            sizes.append(len(new.model_dump_json(exclude_defaults=True).encode()))
            if index % 16 == 15:
                await anyio.lowlevel.checkpoint()
        return checked, sizes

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
        namespace: str | None = None,
        kind: Kind | None = None,
        *,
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
        wait: bool = True,
    ) -> Forgotten:
        """Erases for good the memories and observations that match all the filters.

        What rested on them is weighed again. On the embedded Redis it returns once the files are
        rewritten; with `wait=False` that follows within seconds. An agent forgets only where it
        may write; otherwise it raises `Forbidden`.
        """
        request = Forget.of(
            id=id, key=key, subject=subject, source=source, namespace=namespace, wait=wait
        )
        return await self._call(request)

    async def memory_status(self) -> MemoryStatus:
        """Which embedding model the server uses, and how many memories wait for their vectors."""
        return await self._call(ReadMemoryStatus.of())
