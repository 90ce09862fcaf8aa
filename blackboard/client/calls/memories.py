"""Calls that write and read long-term memories."""

from bisect import bisect
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import accumulate
from typing import Any

import anyio
import anyio.lowlevel

from blackboard.client.handles import Calls
from blackboard.client.throttle import BulkThrottle
from blackboard.model.errors import BlackboardError, InvalidInput, RateLimited
from blackboard.model.memories import (
    Improved,
    Kind,
    Memory,
    Relation,
)
from blackboard.model.operations.memories import (
    Improve,
    ListMemories,
    NewMemory,
    ReadMemory,
    Remember,
    RememberMany,
)
from blackboard.model.premises import FindingRef

_MAX_BATCH_BYTES = 128 * 1024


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
        given: Iterable[FindingRef] = (),
        thread: str | None = None,
        observed_at: datetime | None = None,
        ttl: float | timedelta | None = None,
        idempotency_key: str | None = None,
    ) -> Memory:
        """Stores a memory, and returns once it is on disk.

        Args:
            text: What to remember.
            title: What it is about. A query or a memory that names the title leads here.
            kind: The kind of memory, which `recall` can filter by.
            namespace: Where to write. By default, the caller's own.
            key: Writing the same key again replaces the memory. History keeps the old one.
            if_version: Write only if `key` is at this version; 0 if it must be unused.
            entities: Names that it mentions, which link it to other memories.
            relations: `(subject, predicate, object)` triples.
            evidence: JSON values that back it up, such as URLs.
            given: The findings that it rests on. It is recalled only while they are all promoted.
            thread: The conversation that it is a turn of.
            observed_at: When it was learned. By default, now.
            ttl: How long until it expires. By default, never.
            idempotency_key: For 10 minutes, a call with the same key returns the first result.

        Returns:
            The stored memory.

        Raises:
            InvalidInput: If it seems to hold a credential, and the namespace is not private.
            VersionMismatch: If `key` is not at `if_version`.
            Forbidden: If the caller may not write to the namespace.
            KeyReused: If `idempotency_key` was used with other arguments.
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
            given=given,
            thread=thread,
            observed_at=observed_at,
            ttl=ttl,
            idempotency_key=idempotency_key,
        )
        return await self._call(request)

    async def remember_many(self, memories: Iterable[Mapping[str, Any]]) -> list[Memory]:
        """Stores many memories, in order. It slows down while others write to the board.

        All are validated first, so bad input or a credential writes nothing. They are then sent in
        batches, so cancelling may leave the first ones written.

        Args:
            memories: For each, the keyword arguments of `remember`.

        Returns:
            The stored memories.

        Raises:
            InvalidInput: If one is invalid. `details["index"]` says which.
            BlackboardError: If the server rejects one. `details["written"]` counts those stored.
        """
        validated, sizes = await self._validate_memories(memories)
        limits = self._connection.welcome.limits
        written: list[Memory] = []
        throttle = BulkThrottle()
        while (start := len(written)) < len(validated):
            max_items = min(throttle.batch_size, limits.list_items, limits.writes_per_second)
            fitting = bisect(list(accumulate(sizes[start : start + max_items])), _MAX_BATCH_BYTES)
            batch = validated[start : start + max(fitting, 1)]
            try:
                written += await self._call(RememberMany.model_construct(memories=batch))
            except RateLimited as error:
                await anyio.sleep(error.details["retry_after"])
                continue
            except BlackboardError as error:
                error.details["written"] = start
                if "index" in error.details:
                    error.details["index"] += start
                if written:
                    error.add_note(f"The first {start:,} were written.")
                raise
            if len(written) < len(validated):
                await throttle.after_batch(written[start].seq, written[-1].seq)
        return written

    async def _validate_memories(
        self, memories: Iterable[Mapping[str, Any]]
    ) -> tuple[list[NewMemory], list[int]]:
        """Returns the parsed memories, and the size of each in bytes."""
        welcome = self._connection.welcome
        validated, sizes = [], []
        for index, fields in enumerate(memories):
            try:
                new = NewMemory.parse(fields, welcome.limits)
                new.reject_credentials(welcome.name)
            except InvalidInput as error:
                message = f"memories[{index}]: {error.message}"
                raise type(error)(message, index=index, **error.details) from None
            validated.append(new)
            sizes.append(len(new.model_dump_json(exclude_defaults=True).encode()))
            if index % 16 == 15:
                await anyio.lowlevel.checkpoint()
        return validated, sizes

    async def memory(
        self, key: str, *, namespace: str | None = None, at: int | datetime | None = None
    ) -> Memory | None:
        """Reads the memory under a key.

        Args:
            key: The key that it was stored under.
            namespace: Where to look. By default, the caller's own.
            at: Read as of this seq or time.

        Returns:
            The memory, or `None`.

        Raises:
            HistoryTrimmed: If `at` is older than the history that the board keeps.
        """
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
        """Lists current memories.

        Args:
            namespace: Only this namespace.
            kind: Only this kind.
            key: Only this key.
            source: Only this source.
            thread: Only this conversation.
            at: Read as of this seq or time.
            history: Also list those that were replaced, or merged as duplicates.

        Yields:
            Each memory, oldest first.

        Raises:
            HistoryTrimmed: If `at` is older than the history that the board keeps.
        """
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

    async def improve(self) -> Improved:
        """Merges duplicate memories, and waits until the index has every link and all feedback.

        Returns:
            Counts of what was done.
        """
        return await self._call(Improve.of())
