"""Keeps one board's index up to date with Redis."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import anyio

from blackboard.model.errors import BlackboardError
from blackboard.model.memories import memory_id
from blackboard.model.scopes import background
from blackboard.recall.analysis import Analysis
from blackboard.recall.entry import IndexEntry
from blackboard.recall.feedback import FeedbackVote
from blackboard.recall.index import Index
from blackboard.recall.service.backlog import EmbeddingBacklog, entry_id
from blackboard.recall.service.embedding_model import EmbeddingModel
from blackboard.recall.service.topic_follower import TopicFollower
from namespaces.board_store import BoardStore
from namespaces.stores import memories, recall
from namespaces.stores.memories import StoredMemory
from namespaces.stores.recall import Changes

logger = logging.getLogger("blackboard.recall")

_READ_BATCH = 32
"""Memories read at once: few, as no search runs while they are analysed."""
_ANALYSED_READ_BATCH = 256
"""The same, while their analyses are stored."""
MIN_SAVED_ENTRIES = 500
"""An index this small is built in a moment, so its analyses are not stored."""
_CATCH_UP_TIMEOUT = 0.25
_RECHECK_INTERVAL = 600
"""Only for a lost notification. Every recall catches up by itself."""
_LOG_INTERVAL = 1
_IDLE_TIMEOUT = 24 * 3600
_EMPTY_IDLE_TIMEOUT = 60


def entry_for_memory(memory: StoredMemory) -> IndexEntry:
    body, expires = memory.body, memory.expires
    dated = "observed_at" in body or "thread" in body or body.get("kind") == "episodic"
    return IndexEntry(
        memory_id(memory.seq),
        body["text"],
        body.get("title"),
        body.get("kind", "semantic"),
        memory.namespace,
        tuple(body.get("entities", ())),
        tuple((r["subject"], r["predicate"], r["object"]) for r in body.get("relations", ())),
        body.get("thread"),
        memory.observed_at / 1e6 if dated else None,
        memory.seq,
        memory.time / 1e6,
        None if expires is None else expires / 1e6,
        body.get("utc_offset", 0),
    )


class BoardFollower:
    def __init__(self, board: BoardStore, model: EmbeddingModel) -> None:
        self._board = board
        self._lock = anyio.Lock()
        self.index = Index()
        self.backlog = EmbeddingBacklog(board, self.index, model)
        self.last_used = time.monotonic()
        self.now = 0.0
        """The board's clock at the last read."""
        self._reset(0)

    def _reset(self, created: int) -> None:
        self.index = Index()
        self.backlog.clear(self.index)
        self._topics = TopicFollower(self._board, self.index, self.backlog)
        self._created = created
        self._change = 0
        self._batch = _READ_BATCH
        self._erasure: int | None = None
        self._initial_change = 0
        """The board's last change when indexing began. Every recall waits for at least this."""

    async def follow(self) -> None:
        """Keeps up until the board goes unused for a day, or for a minute if it is empty."""
        async with background() as tasks:
            tasks.start_soon(self._repeat, self.backlog.embed_batch)
            tasks.start_soon(self._repeat, self._follow_changes)
            tasks.start_soon(self._repeat, self._follow_log)
            while True:
                await anyio.sleep(_EMPTY_IDLE_TIMEOUT)
                idle = time.monotonic() - self.last_used
                if idle > (_IDLE_TIMEOUT if len(self.index) else _EMPTY_IDLE_TIMEOUT):
                    return

    async def _repeat(self, work: Callable[[], Awaitable[None]]) -> None:
        while True:
            try:
                await work()
            except BlackboardError:
                await anyio.sleep(0.5)  # Redis is down or full, which a recall reports.
            except Exception:
                logger.exception("Indexing failed on board %r; retrying", self._board.name)
                await anyio.sleep(5)

    async def _follow_changes(self) -> None:
        with self._board.watch("memories") as watch:
            while True:
                changes = await self._step()
                if self._change >= changes.last:
                    await self._follow_topics(changes)
                    await watch.sleep(_RECHECK_INTERVAL)

    async def _follow_log(self) -> None:
        """Notices new findings, and a deleted board. A busy log is read once an interval."""
        with self._board.watch("log") as watch:
            while True:
                await watch.sleep(_RECHECK_INTERVAL)
                await self._follow_topics(await self._step())
                await anyio.sleep(_LOG_INTERVAL)

    async def catch_up(
        self, source: str, *, findings: bool, past: bool, unconfirmed: bool = False
    ) -> None:
        """Returns once the index has the source's own writes; it waits briefly for others'."""
        deadline = time.monotonic() + _CATCH_UP_TIMEOUT
        start = await self._step(source)
        while self._change < start.last and self._created == start.created:
            needed = max(start.last_by_source, self._initial_change)
            if self._change >= needed and time.monotonic() > deadline:
                break
            if (await self._step()).last < start.last:
                break  # A failover has lost what we were waiting for.
        if findings:
            self._topics.enable(past=past)
            if unconfirmed:
                async with self._lock:
                    await self._topics.find_unconfirmed()
            await self._follow_topics(start)

    async def _follow_topics(self, goal: Changes) -> None:
        head, created = goal.head, goal.created
        while not self._topics.has_reached(head) and self._created == created:
            async with self._lock:
                if not self._topics.has_reached(head) and self._created == created:
                    await self._topics.step(head)

    async def _step(self, source: str = "") -> Changes:
        async with self._lock:
            while self._is_stale(changes := await self._read_changes(source)):
                self._reset(changes.created)
            if self._erasure is None:
                self._initial_change = changes.last
            self.now = changes.now / 1e6
            self._remove([memory_id(seq) for seq in changes.erased])
            self._erasure = changes.last
            is_partial = len(changes.changed) == self._batch
            if changes.changed:
                await self._read([id for id, _ in changes.changed])
            self._change = changes.changed[-1][1] if is_partial else changes.last
            return changes

    async def _read_changes(self, source: str) -> Changes:
        return await recall.changes(self._board, self._change, self._erasure, self._batch, source)

    def _is_stale(self, changes: Changes) -> bool:
        """Whether the board was deleted or restored, or erased more than it has tombstones for."""
        if changes.created != self._created:
            return True
        return self._erasure is not None and not changes.floor <= self._erasure <= changes.last

    def _remove(self, ids: list[str]) -> None:
        self.backlog.discard(ids)
        for id in ids:
            self.index.remove(id)

    async def _read(self, ids: list[str]) -> None:
        seqs = [int(id) for id in ids if entry_id(id) == f"mem-{id}"]
        found, analyses, votes = await asyncio.gather(
            memories.fetch(self._board, seqs),
            recall.analyses(self._board, seqs),
            recall.votes(self._board, ids),
        )
        self._remove([memory_id(seq) for seq in seqs if seq not in found])
        current, stored, new = [], dict(zip(seqs, analyses, strict=True)), {}
        for memory in found.values():
            entry = entry_for_memory(memory)
            if self.index.get(entry.id) != entry:
                if (analysis := Analysis.decode(entry, stored[memory.seq])) is None:
                    analysis = Analysis.of(entry)
                    new[memory.seq] = analysis.encode(entry)
                self.index.add(entry, analysis=analysis)
            if memory.ending is not None:
                self.index.retire(entry.id, memory.ending.seq)
            current.append((memory.source, entry))
        await self.backlog.add(current)
        for id, own in zip(ids, votes, strict=True):
            if own:
                self.index.set_votes(entry_id(id), list(map(FeedbackVote.decode, own)))
        self._batch = _READ_BATCH if new or not any(analyses) else _ANALYSED_READ_BATCH
        if new and len(self.index) > MIN_SAVED_ENTRIES:
            with suppress(BlackboardError):  # Redis is full or down. A restart analyses them again.
                await recall.save_analyses(self._board, new, self._created)
