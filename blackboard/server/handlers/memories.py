"""Writing memories, reading them by key, and listing them."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json

from blackboard.model.memories import Improved, Memory
from blackboard.model.operations import memories as ops
from blackboard.model.operations.base import AsPart, Write
from blackboard.model.parts import source_name
from blackboard.model.record import Page
from blackboard.model.values import digest, fold_text
from blackboard.recall.service.messages import IndexRequest
from blackboard.server.context import Call, parse_id
from blackboard.server.handlers.premises import require_known, suspended_memories
from blackboard.server.router import Router
from namespaces.erasure.erasure import may_change
from namespaces.stores import boards, log, memories, premises
from namespaces.stores.memories import PreparedMemory, StoredMemory
from namespaces.stores.writes import WriteHeader

router = Router()

_MAX_SCANS_PER_PAGE = 50


def _prepare(call: Call, request: AsPart, new: ops.NewMemory, prefix: str = "") -> PreparedMemory:
    namespace = new.namespace or call.rights.name
    call.rights.require_write(namespace)
    new.reject_credentials(call.rights.name, prefix)
    return memories.prepare(new, source_name(call.rights.name, request.speaking_as), namespace)


async def _add(call: Call, request: Write[Any], prepared: Sequence[PreparedMemory]) -> list[Memory]:
    await require_known(call, [new.body.get("given", ()) for new in prepared])
    stored = await memories.add(call.board, call.write_header(request, to_json(prepared)), prepared)
    index_request = IndexRequest(work="follow", board=call.board.name, rights=call.rights)
    call.services.indexer.notify(index_request)
    suspended = await premises.suspended(call.board, stored)
    return [memory.public(suspended=memory.seq in suspended) for memory in stored]


async def _public(call: Call, stored: Sequence[StoredMemory], at: int | None) -> list[Memory]:
    suspended = await suspended_memories(call, stored, at)
    return [memory.public(suspended=memory.seq in suspended) for memory in stored]


@router.handles(ops.Remember)
async def remember(call: Call, request: ops.Remember) -> Memory:
    return (await _add(call, request, [_prepare(call, request, request)]))[0]


@router.handles(ops.RememberMany)
async def remember_many(call: Call, request: ops.RememberMany) -> list[Memory]:
    prepared = [
        _prepare(call, request, new, f"memories[{i}].") for i, new in enumerate(request.memories)
    ]
    return await _add(call, request, prepared) if prepared else []


@router.handles(ops.ReadMemory)
async def read_memory(call: Call, request: ops.ReadMemory) -> Memory | None:
    namespace = request.namespace or call.rights.name
    call.rights.require_read(namespace)
    at = None if request.at is None else await log.seq_at(call.board, request.at)
    found = await memories.by_key(call.board, request.key, namespace, at)
    return None if found is None else (await _public(call, [found._replace(ending=None)], at))[0]


@router.handles(ops.ListMemories)
async def list_memories(call: Call, request: ops.ListMemories) -> Page[Memory]:
    call.rights.require_read(request.namespace)
    at = None if request.at is None else await log.seq_at(call.board, request.at)
    after: int | None = parse_id(request.page or "0", field="page")
    wanted: list[StoredMemory] = []
    for _ in range(_MAX_SCANS_PER_PAGE):
        if after is None or wanted:
            break
        batch, after = await memories.scan(
            call.board, after, namespace=request.namespace, key=request.key
        )
        wanted = [
            memory._replace(ending=None) if memory.is_current(at) else memory
            for memory in batch
            if (at is None or memory.seq <= at)
            and (request.history or memory.is_current(at))
            and request.kind in (None, memory.body.get("kind", "semantic"))
            and request.source in (None, memory.source)
            and request.thread in (None, memory.body.get("thread"))
            and call.rights.may_read(memory.namespace)
        ]
    if len(wanted) > request.limit:
        wanted = wanted[: request.limit]
        after = wanted[-1].seq
    return Page[Memory](
        items=await _public(call, wanted, at), next=None if after is None else str(after)
    )


def _dedup_key(memory: StoredMemory) -> str | None:
    """Equal for duplicates. None for a memory that is never merged: with a key, thread or ttl."""
    if memory.ending is not None or not memory.body.keys().isdisjoint(("key", "thread", "ttl")):
        return None
    content = {**memory.body, "text": fold_text(memory.body["text"]), "evidence": None}
    return digest(json.dumps([memory.namespace, content], sort_keys=True).encode(), 24)


@router.handles(ops.Improve)
async def improve(call: Call, request: ops.Improve) -> Improved:
    async def merge(write_header: WriteHeader) -> list[int]:
        first_seqs: dict[str, int] = {}
        folded = 0
        async for page in memories.pages(call.board, (await boards.progress(call.board)).head):
            into = {
                memory.seq: first
                for memory in page
                if may_change(call.rights, memory.namespace)
                and (key := _dedup_key(memory))
                and (first := first_seqs.setdefault(key, memory.seq)) != memory.seq
            }
            folded += await memories.merge_duplicates(call.board, write_header, into)
        return [folded]

    (folded,) = await memories.write_in_steps(call.board, call.write_header(request), merge)
    index_request = IndexRequest(
        work="links", board=call.board.name, rights=call.rights, mode="text"
    )
    linked, votes = await call.services.indexer.ask(index_request)
    return Improved(folded=folded, linked=linked, votes=votes)
