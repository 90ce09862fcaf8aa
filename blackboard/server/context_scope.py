"""Finds what a request for context has in scope: the first ids by importance, and their number."""

import asyncio
import re
from typing import NamedTuple

from blackboard.model.errors import ControllerBehind, InvalidInput
from blackboard.model.memories import FINDING_PREFIX, memory_seq
from blackboard.model.operations.context import ReadContext
from blackboard.model.patterns import literal_parts
from blackboard.model.topics.sections import Section
from blackboard.model.values import topic_id
from blackboard.recall.service.messages import MAX_QUERY_CHARS, IndexRequest
from blackboard.server.context import Call
from namespaces.board_store import BoardStore
from namespaces.stores import findings, names, topic_sections, topics
from namespaces.stores.topic_sections import WITH_FINDINGS, Listed

_CURSOR = re.compile(r"([0-9]{1,14})\.([0-9]{1,14})")
_LISTING_TIMEOUT = 5.0
_MAX_RECALLED = 1000
_MAX_NAMED = 200
"""Topics whose names are read from their records, one by one."""


class Cursor(NamedTuple):
    change: int = 0
    """The number of the controller's last commit."""
    memory: int = 0
    """The seq of the newest memory."""

    @classmethod
    def parse(cls, text: str) -> "Cursor":
        if (match := _CURSOR.fullmatch(text)) is None:
            raise InvalidInput("since must be the cursor of an earlier context.", field="since")
        return cls(int(match[1]), int(match[2]))

    def __str__(self) -> str:
        return f"{self.change}.{self.memory}"


class Scope(NamedTuple):
    ids: list[str]
    """Of topics and memories, as they are cited."""
    total: int
    withdrawn: dict[str, tuple[str, ...]]
    """By topic id: the subject and attribute, unless they are gone too."""
    cursor: Cursor


async def find_scope(call: Call, request: ReadContext, limit: int) -> Scope:
    board, since = call.board, Cursor.parse(request.since or "0.0")
    change = await topic_sections.last_change(board)
    if change is None and (change := await _wait_for_listing(board)) is None:
        raise ControllerBehind(
            "The controller is still indexing this board's topics, as it does once after an "
            "upgrade. Call settle() first, or try again."
        )
    if since.change > change:  # The board was deleted or restored since.
        since = Cursor()
    recalled, newest_memory = await _recalled(call, request, since, limit)
    listed = Listed([], 0)
    if request.subject is not None:
        listed = await _of_subjects(board, request.subject, since.change, limit)
    elif request.query is None:
        listed = await topic_sections.changed(board, WITH_FINDINGS, since.change, limit)
    withdrawn, unread = await _withdrawn(board, request.subject, since.change)
    gone, found = ([FINDING_PREFIX + id for id in ids] for ids in (withdrawn, listed.ids))
    total = len(gone) + unread + listed.total + recalled.total
    if request.subject is not None and request.query is not None:
        # The query ranks the subject's topics, and adds none.
        wanted = set(found)
        ranked = [id for id in recalled.ids if id in wanted or memory_seq(id)]
        total -= sum(not memory_seq(id) for id in recalled.ids)
        ids = [*gone, *ranked, *found]
    else:
        # Memories come last, so they must not follow a list of topics that stops short.
        ids = [*gone, *found, *(recalled.ids if len(found) < limit else ())]
    return Scope(list(dict.fromkeys(ids)), total, withdrawn, Cursor(change, newest_memory))


async def _wait_for_listing(board: BoardStore) -> int | None:
    return await board.until(
        lambda: topic_sections.last_change(board), "progress", timeout=_LISTING_TIMEOUT
    )


async def _recalled(
    call: Call, request: ReadContext, since: Cursor, limit: int
) -> tuple[Listed, int]:
    """The memories in scope, with a query its topics too; and the newest memory's seq."""
    if request.query is None and not await call.board.read("EXISTS", "memory_order"):
        return Listed([], 0), since.memory
    words = request.query or " ".join(literal_parts(request.subject or "")).strip()
    index_request = IndexRequest(
        work="context",
        board=call.board.name,
        rights=call.rights,
        query=words[:MAX_QUERY_CHARS],
        k=_MAX_RECALLED if words else limit,
        mode="auto" if request.query else "text",
        unconfirmed=request.query is not None,
        after=since.memory,
    )
    ids, total, newest = await call.services.indexer.ask(index_request)
    if since.change and request.query is not None:
        topic_ids = [id.removeprefix(FINDING_PREFIX) for id in ids if not memory_seq(id)]
        changes = await topic_sections.changes_of(call.board, topic_ids)
        old = {FINDING_PREFIX + id for id in topic_ids if changes.get(id, 0) <= since.change}
        ids, total = [id for id in ids if id not in old], total - len(old)
    return Listed(ids, total), max(newest, since.memory)


async def _of_subjects(board: BoardStore, pattern: str, since: int, limit: int) -> Listed:
    if since:
        # A few changes are quicker to read than all the subjects that match.
        changed = await topic_sections.changed(board, WITH_FINDINGS, since, _MAX_NAMED)
        if changed.total <= _MAX_NAMED:
            found = await findings.read(board, changed.ids, choose=lambda version: version.rows[:1])
            joined = await names.aliases(board)
            ids = [id for id, t in found.items() if joined.matches("subject", pattern, t.subject)]
            return Listed(ids, len(ids))
    return await topic_sections.of_subjects(board, pattern, since, limit)


async def _withdrawn(
    board: BoardStore, pattern: str | None, since: int
) -> tuple[dict[str, tuple[str, ...]], int]:
    """The topics that have lost all their findings, and how many more of them were not read."""
    if not since:
        return {}, 0
    emptied = await topic_sections.changed(board, [Section.WITHDRAWN], since, _MAX_NAMED)
    histories = await asyncio.gather(*(topics.history(board, id, 8) for id in emptied.ids))
    refs = {
        id: [version.rows[0].ref for version in versions if version.rows]
        for id, versions in zip(emptied.ids, histories, strict=True)
    }
    records = await findings.records(board, (own[-1] for own in refs.values() if own))
    withdrawn: dict[str, tuple[str, ...]] = {}
    joined = await names.aliases(board)
    for id, own in refs.items():
        if own and (record := records.get(own[-1])) is None:
            withdrawn[id] = ()
        elif own and record and joined.matches("subject", pattern, record.subject):
            # If an alias has moved the record, its names are another topic's.
            named = record.subject, record.attribute
            withdrawn[id] = named if topic_id(*named) == id else ()
    return withdrawn, emptied.total - len(emptied.ids)
