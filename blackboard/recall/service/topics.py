"""Follows a board's topics, so that what is promoted or contested can be recalled."""

import math
from collections.abc import Sequence
from itertools import islice

from blackboard.model.fields import MAX_SEQ
from blackboard.model.memories import FINDING_PREFIX
from blackboard.model.rights import SHARED
from blackboard.model.values import TOPIC_ID_CHARS, topic_id
from blackboard.recall.feedback import Vote
from blackboard.recall.findings import entry_for, is_recallable, rows_to_read
from blackboard.recall.index import Index
from blackboard.recall.service.backlog import Backlog
from namespaces.board_store import BoardStore
from namespaces.stores import findings, recall, topics

_TOPICS_AT_ONCE = 32
_ENTRIES_AT_ONCE = 250


class Topics:
    """It reads nothing until it is `wanted`: a board that only remembers pays nothing for it."""

    def __init__(self, board: BoardStore, index: Index, backlog: Backlog) -> None:
        self._board, self._index, self._backlog = board, index, backlog
        self._wanted = self._past = False
        self._seq: int | None = None
        """How far the log is read. None until a scan of all topics begins."""
        self._scanned_to: str | None = None
        self._erasures = 0
        self._due: dict[str, None] = {}

    def want(self, *, past: bool) -> None:
        """`past` adds the topics that are not promoted now, and may have been."""
        if past and not self._past:
            self._past, self._seq = True, None
        self._wanted = True

    def has_reached(self, head: int) -> bool:
        caught_up = self._seq is not None and self._seq >= head
        return not self._wanted or (caught_up and self._scanned_to is None and not self._due)

    async def step(self, head: int) -> None:
        """Does a slice of what is left."""
        if self._seq is None:
            self._erasures = (await recall.topic_entries(self._board, head, 1)).erasures
            self._seq, self._scanned_to = head, ""
            known = (id for id in self._index if id.startswith(FINDING_PREFIX))
            self._due = dict.fromkeys(id.removeprefix(FINDING_PREFIX) for id in known)
        elif self._due:
            await self._read(ids := list(islice(self._due, _TOPICS_AT_ONCE)))
            for id in ids:
                self._due.pop(id, None)
        elif self._scanned_to is not None:
            found, self._scanned_to = await topics.scan(self._board, self._scanned_to)
            for id, version in found.items():
                if is_recallable(version) or (self._past and version.number > 1):
                    self._due[id] = None
        else:
            await self._read_log(self._seq, head)

    async def _read_log(self, after: int, head: int) -> None:
        read = await recall.topic_entries(self._board, after, _ENTRIES_AT_ONCE)
        if self._seq is None or read.first > after + 1:
            self._seq = None  # The log was trimmed past us.
            return
        # With nothing after us, `head` is of a board that has since been deleted or rolled back.
        self._seq, self._erasures = (
            read.end if read.end > after else max(head, after),
            read.erasures,
        )
        for entry in read.entries:
            if entry.ref is not None and len(entry.ref) == TOPIC_ID_CHARS:
                self._due[entry.ref] = None
            elif entry.observation is not None:
                id = topic_id(entry.observation.subject, entry.observation.attribute)
                if FINDING_PREFIX + id in self._index:
                    self._due[id] = None

    async def _read(self, ids: Sequence[str]) -> None:
        found = await findings.read(self._board, ids, choose=rows_to_read)
        current = []
        for id, votes in zip(ids, await recall.votes(self._board, ids), strict=True):
            topic = found.get(id)
            stands = topic is not None and bool(topic.promoted or topic.contested)
            self._backlog.strike([FINDING_PREFIX + id])
            if topic is None or not (stands or self._past):
                self._index.remove(FINDING_PREFIX + id)
                continue
            self._index.add(entry := entry_for(id, topic))
            self._index.set_votes(entry.id, list(map(Vote.decode, votes)))
            if stands:
                current.append((SHARED, entry))
            else:
                # Not current, yet found at any past moment. The gateway checks what stood then.
                self._index.retire(entry.id, MAX_SEQ + 1, math.inf)
        await self._backlog.enter(current, self._erasures)
