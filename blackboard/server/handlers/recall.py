"""Recall. The index proposes ids, and the results are then read from Redis and checked again."""

from typing import Any

from blackboard.model.errors import NotFound
from blackboard.model.memories import FINDING_PREFIX, Hit, Hop, MemoryStatus, memory_id, memory_seq
from blackboard.model.operations.recall import Feedback, ReadMemoryStatus, Recall
from blackboard.model.record import from_micros
from blackboard.model.rights import SHARED
from blackboard.model.values import TOPIC_ID_CHARS, digest, fold_text
from blackboard.recall.findings import hit_for_topic, rows_to_read
from blackboard.recall.service.messages import MAX_QUERY_CHARS, IndexRequest
from blackboard.server.context import Call
from blackboard.server.handlers.premises import suspended_memories
from blackboard.server.router import Router
from namespaces.stores import findings, log, memories, premises
from namespaces.stores.memories import StoredMemory

router = Router()

_MAX_PROPOSED = 2000


async def _ask_indexer(call: Call, **fields: Any) -> Any:
    index_request = IndexRequest(board=call.board.name, rights=call.rights, **fields)
    return await call.services.indexer.ask(index_request)


def _to_hit(memory: StoredMemory, duplicates: dict[int, StoredMemory]) -> Hit:
    evidence = list(memory.body.get("evidence", ()))
    for duplicate in filter(None, map(duplicates.get, memory.duplicates)):
        evidence += [e for e in duplicate.body.get("evidence", ()) if e not in evidence]
    return Hit.model_validate(
        {
            **memory.body,
            "id": memory_id(memory.seq),
            "namespace": memory.namespace,
            "observed_at": from_micros(memory.observed_at),
            "evidence": evidence,
            "score": 0,
        }
    )


async def current_hits(
    call: Call, ids: set[str], at: int | None, *, unconfirmed: bool = False, is_live: bool = True
) -> dict[str, Hit]:
    """Returns those of the memories and findings that are current and that the caller may read.

    A finding is asked for, and returned, under its topic's id. An export is not `is_live`.
    """
    found = await memories.fetch(call.board, [seq for id in ids if (seq := memory_seq(id))])
    visible = [m for m in found.values() if m.is_current(at) and call.rights.may_read(m.namespace)]
    if is_live:
        suspended = await suspended_memories(call, visible, at)
    else:
        suspended = await premises.suspended(call.board, visible)
    visible = [memory for memory in visible if memory.seq not in suspended]
    duplicates = await memories.fetch(call.board, [seq for m in visible for seq in m.duplicates])
    hits = {memory_id(memory.seq): _to_hit(memory, duplicates) for memory in visible}
    topic_ids = [id.removeprefix(FINDING_PREFIX) for id in ids if id.startswith(FINDING_PREFIX)]
    if topic_ids := [id for id in topic_ids if len(id) == TOPIC_ID_CHARS and id.isascii()]:
        topics = await findings.read(call.board, topic_ids, at, choose=rows_to_read)
        for id, topic in topics.items():
            if hit := hit_for_topic(id, topic, unconfirmed=unconfirmed):
                hits[FINDING_PREFIX + id] = hit
    return hits


@router.handles(Recall)
async def recall(call: Call, request: Recall) -> list[Hit]:
    call.rights.require_read(request.namespace)
    if request.namespace in (None, SHARED) and request.kind in (None, "semantic"):
        at = await call.derived_at(request.at)
    else:
        at = None if request.at is None else await log.seq_at(call.board, request.at)
    query = request.query[:MAX_QUERY_CHARS]
    # With `at`, the index also proposes topics that were not promoted at that time.
    count = request.k if at is None else 2 * request.k + 50
    hits, proposed = await _search(call, request, at, count)
    # The index does not know which memories are suspended, so they may have taken others' places.
    while len(hits) < request.k and proposed >= count and count < _MAX_PROPOSED:
        count = min(4 * count + 10, _MAX_PROPOSED)
        hits, proposed = await _search(call, request, at, count)
    call.services.recent_queries.add(call.board.name, call.rights.name, hits, query)
    return hits


async def _search(call: Call, request: Recall, at: int | None, count: int) -> tuple[list[Hit], int]:
    """The hits among the index's first `count` matches, and how many matches it had."""
    matches = await _ask_indexer(
        call,
        work="search",
        query=request.query[:MAX_QUERY_CHARS],
        k=count,
        mode=request.mode,
        kind=request.kind,
        namespace=request.namespace,
        at=at,
        tz=request.tz,
        unconfirmed=request.unconfirmed,
    )
    ids = {part["id"] for match in matches for part in (match, *match["path"])}
    records = await current_hits(call, ids, at, unconfirmed=request.unconfirmed)
    hits = [
        records[match["id"]].model_copy(
            update={
                "score": match["score"],
                "path": [_to_hop(records[link["id"]], link) for link in match["path"]],
            }
        )
        for match in matches
        if all(part["id"] in records for part in (match, *match["path"]))
    ]
    return hits[: request.k], len(matches)


def _to_hop(record: Hit, link: dict[str, Any]) -> Hop:
    return Hop(key=record.key, title=record.title, **link | {"id": record.id})


@router.handles(Feedback)
async def feedback(call: Call, request: Feedback) -> None:
    id = request.id[: len(FINDING_PREFIX) + TOPIC_ID_CHARS]
    hit = (await current_hits(call, {id}, None, unconfirmed=True)).get(id)
    if hit is None or request.id not in (id, hit.id):
        raise NotFound(
            f'The board "{call.board.name}" has no current memory or finding "{request.id}". '
            "Pass the id of a hit."
        )
    last = call.services.recent_queries.get(call.board.name, call.rights.name, request.id)
    query = (request.query or last or hit.text)[:MAX_QUERY_CHARS]
    vote = await _ask_indexer(call, work="vote", query=query, helpful=request.helpful)
    vote_key = digest(f"{call.rights.name}/{fold_text(query)}".encode(), 12)
    target = memory_seq(id) or id.removeprefix(FINDING_PREFIX)
    await memories.vote(call.board, call.write_header(request), target, vote_key, vote)


@router.handles(ReadMemoryStatus)
async def memory_status(call: Call, request: ReadMemoryStatus) -> MemoryStatus:
    return MemoryStatus.model_validate(await _ask_indexer(call, work="status"))
