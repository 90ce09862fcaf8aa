"""Follows a board's topics, so that what is promoted or contested can be recalled."""

from collections.abc import Sequence
from itertools import islice

from blackboard.model.fields import MAX_SEQ
from blackboard.model.memories import FINDING_PREFIX
from blackboard.model.rights import SHARED
from blackboard.model.topics.sections import Section
from blackboard.model.values import TOPIC_ID_CHARS, topic_id
from blackboard.recall.feedback import FeedbackVote
from blackboard.recall.findings import UNCONFIRMED, entry_for_topic, is_recallable, rows_to_read
from blackboard.recall.index import Index
from blackboard.recall.service.backlog import EmbeddingBacklog
from namespaces.board_store import BoardStore
from namespaces.stores import findings, recall, topic_sections, topics

_TOPIC_BATCH = 32
_LOG_BATCH = 250
_UNCONFIRMED_SECTIONS = Section.LEAD, Section.RULED_OUT


class TopicFollower:
    """It reads nothing until `enable`, so a board that uses only memories pays nothing for it."""

    def __init__(self, board: BoardStore, index: Index, backlog: EmbeddingBacklog) -> None:
        self._board, self._index, self._backlog = board, index, backlog
        self._enabled = self._past = False
        self._seq: int | None = None
        """How far the log is read. None until a scan of all topics begins."""
        self._scanned_to: str | None = None
        self._change: int | None = None
        """The commit up to which unconfirmed topics are read. None until a search wants them."""
        self._erasures = 0
        self._dirty: dict[str, None] = {}

    def enable(self, *, past: bool) -> None:
        """`past` adds the topics that are not promoted now, and may have been."""
        if past and not self._past:
            self._past, self._seq = True, None
        self._enabled = True

    async def find_unconfirmed(self) -> None:
        """Notes the unconfirmed topics that have changed. No event tells of them."""
        last = await topic_sections.last_change(self._board) or 0
        since = self._change if self._change is not None and self._change <= last else 0
        changed = await topic_sections.changed(self._board, _UNCONFIRMED_SECTIONS, since, MAX_SEQ)
        self._dirty.update(dict.fromkeys(changed.ids))
        self._change = last

    def has_reached(self, head: int) -> bool:
        caught_up = self._seq is not None and self._seq >= head
        return not self._enabled or (caught_up and self._scanned_to is None and not self._dirty)

    async def step(self, head: int) -> None:
        """Does one batch of the remaining work."""
        if self._seq is None:
            self._erasures = (await recall.topic_entries(self._board, head, 1)).erasures
            self._seq, self._scanned_to = head, ""
            known = (id for id in self._index if id.startswith(FINDING_PREFIX))
            self._dirty |= dict.fromkeys(id.removeprefix(FINDING_PREFIX) for id in known)
        elif self._dirty:
            await self._read(ids := list(islice(self._dirty, _TOPIC_BATCH)))
            for id in ids:
                self._dirty.pop(id, None)
        elif self._scanned_to is not None:
            found, self._scanned_to = await topics.scan(self._board, self._scanned_to)
            for id, version in found.items():
                if is_recallable(version) or (self._past and version.number > 1):
                    self._dirty[id] = None
        else:
            await self._read_log(self._seq, head)

    async def _read_log(self, after: int, head: int) -> None:
        read = await recall.topic_entries(self._board, after, _LOG_BATCH)
        if self._seq is None or read.first > after + 1:
            self._seq = None  # The log was trimmed past us.
            return
        # With nothing after us, `head` is of a board that has since been deleted or rolled back.
        self._seq = read.end if read.end > after else max(head, after)
        self._erasures = read.erasures
        for entry in read.entries:
            if entry.ref is not None and len(entry.ref) == TOPIC_ID_CHARS:
                self._dirty[entry.ref] = None
            elif entry.observation is not None:
                id = topic_id(entry.observation.subject, entry.observation.attribute)
                if FINDING_PREFIX + id in self._index:
                    self._dirty[id] = None

    async def _read(self, ids: Sequence[str]) -> None:
        found = await findings.read(self._board, ids, choose=rows_to_read)
        current = []
        for id, votes in zip(ids, await recall.votes(self._board, ids), strict=True):
            topic = found.get(id)
            is_current = topic is not None and bool(topic.promoted or topic.contested)
            self._backlog.discard([FINDING_PREFIX + id])
            is_searched = is_current or self._change is not None
            if topic is None or not (is_searched or self._past):
                self._index.remove(FINDING_PREFIX + id)
                continue
            namespace = SHARED if is_current else UNCONFIRMED
            self._index.add(entry := entry_for_topic(id, topic, namespace))
            self._index.set_votes(entry.id, list(map(FeedbackVote.decode, votes)))
            if is_searched:
                current.append((namespace, entry))
            else:
                # Matches any past moment but not the present. The gateway checks each such hit.
                self._index.retire(entry.id, MAX_SEQ + 1)
        await self._backlog.add(current, self._erasures)
