"""`forget`: finds what matches, erases it, and has Redis rewrite its files."""

from collections.abc import AsyncIterator

from blackboard.model.errors import Forbidden, InvalidInput
from blackboard.model.memories import FINDING_PREFIX, Forgotten, memory_seq
from blackboard.model.observations import observation_seq
from blackboard.model.operations.erasure import Forget
from blackboard.model.rights import SHARED, Permission, Rights
from blackboard.model.values import fold_text
from blackboard.server.context import Call
from blackboard.server.router import Router
from namespaces.stores import archives, blobs, boards, erasure, memories, observations
from namespaces.stores.memories import StoredMemory
from namespaces.stores.observations import StoredObservation
from namespaces.stores.writes import WriteHeader

router = Router()


def may_change(rights: Rights, namespace: str) -> bool:
    """An agent may erase or merge where it may write, and an operator wherever it may read."""
    if rights.has(Permission.OPERATE):
        return rights.may_read(namespace)
    return rights.may_write(namespace)


def _forbidden(rights: Rights, what: str) -> Forbidden:
    return Forbidden(
        f'"{rights.name}" may not forget {what}. An agent forgets only in namespaces that it may '
        "write to; ask an operator."
    )


@router.handles(Forget)
async def forget(call: Call, request: Forget) -> Forgotten:
    rights = call.rights
    if request.namespace == SHARED or (request.id or "").startswith(FINDING_PREFIX):
        raise InvalidInput(
            "A finding follows from observations, and goes when they do. Forget its subject, or "
            "the observations in its evidence."
        )
    if request.namespace is not None and not may_change(rights, request.namespace):
        raise _forbidden(rights, f'the namespace "{request.namespace}"')
    if request.source not in (None, rights.name) and not rights.has(Permission.OPERATE):
        raise _forbidden(rights, f'the source "{request.source}"')
    if request.id and not (memory_seq(request.id) or observation_seq(request.id)):
        raise InvalidInput(
            "id must be that of a memory or an observation, such as mem-12 or obs-12. "
            "For a memory's key, pass key.",
            field="id",
        )
    erased = await memories.write_in_steps(
        call.board,
        call.write_header(request),
        lambda write_header: _erase(call, request, write_header),
    )
    await archives.drop(call.board)
    rewriter = call.services.file_rewriter
    # Even if nothing was found: an earlier call may have erased it and failed before this step.
    rewritten = rewriter is not None and request.wait and await rewriter.rewrite()
    if rewriter and not request.wait and any(erased):
        await rewriter.schedule()
    counts = dict(zip(("memories", "observations", "blobs"), erased, strict=True))
    return Forgotten(**counts, rewritten=rewritten)


async def _erase(call: Call, request: Forget, write_header: WriteHeader) -> tuple[int, int, int]:
    board = call.board
    head = (await boards.progress(board)).head
    if request.key is not None and not (request.namespace or request.source or request.id):
        namespace = await _namespace_of_key(call, request.key, head)
        request = request.model_copy(update={"namespace": namespace})
    erased_memories = erased_observations = 0
    async for page in _memories(call, request, head):
        seqs = [
            m.seq
            for m in page
            if _is_selected(call, request, m) and _matches_key_and_subject(m, request)
        ]
        erased_memories += await erasure.erase_memories(board, write_header, seqs)
    async for batch in _observations(call, request, head):
        selected = [
            s
            for s in batch
            if _is_selected(call, request, s) and request.subject in (None, s.subject)
        ]
        erased_observations += await erasure.erase_observations(board, write_header, selected)
    is_board_wide = call.rights.has(Permission.OPERATE) and not (
        request.id or request.key or request.namespace
    )
    if is_board_wide and request.source and not request.subject and erased_observations:
        await erasure.erase_source(board, write_header, request.source)
    if is_board_wide and request.subject and not request.source:
        await erasure.erase_subject(board, request.subject)
    await erasure.erase_tracebacks(board)
    erased_blobs = 0
    if request.namespace and not (request.id or request.key or request.subject or request.source):
        erased_blobs = await blobs.delete(board, write_header, request.namespace)
    return erased_memories, erased_observations, erased_blobs


async def _namespace_of_key(call: Call, key: str, head: int) -> str:
    """Finds a bare key's namespace. Agents reuse keys, so a guess could erase another's memory."""
    found = {
        memory.namespace
        async for page in memories.pages(call.board, head, key=key)
        for memory in page
        if may_change(call.rights, memory.namespace)
    }
    if call.rights.name in found or not found:
        return call.rights.name
    if len(found) > 1:
        raise InvalidInput(
            f"This key is in {len(found)} namespaces, such as {' and '.join(sorted(found)[:2])}. "
            "Name the one to forget it in.",
            field="namespace",
        )
    return found.pop()


async def _memories(call: Call, request: Forget, head: int) -> AsyncIterator[list[StoredMemory]]:
    if request.id is None:
        async for page in memories.pages(
            call.board, head, namespace=request.namespace, key=request.key
        ):
            yield page
    elif seq := memory_seq(request.id):
        yield (await memories.fetch_some(call.board, [seq], expired=True))[0]


async def _observations(
    call: Call, request: Forget, head: int
) -> AsyncIterator[list[StoredObservation]]:
    if request.key is not None:
        return
    if request.id is None:
        after: int | None = 0
        while after is not None and after < head:
            batch, after = await observations.scan(call.board, after, subject=request.subject)
            yield [stored for stored in batch if stored.seq <= head]
    elif seq := observation_seq(request.id):
        yield list((await observations.fetch(call.board, [seq])).values())


def _is_selected(call: Call, request: Forget, record: StoredMemory | StoredObservation) -> bool:
    if request.namespace not in (None, record.namespace):
        return False
    if request.source not in (None, record.source):
        return False
    if may_change(call.rights, record.namespace):
        return True
    if request.id is not None and call.rights.may_read(record.namespace):
        raise _forbidden(call.rights, f'{request.id}, which is in "{record.namespace}"')
    return False


def _matches_key_and_subject(memory: StoredMemory, request: Forget) -> bool:
    body = memory.body
    if request.key not in (None, body.get("key")):
        return False
    if request.subject is None:
        return True
    ends = (r[end] for r in body.get("relations", ()) for end in ("subject", "object"))
    names = (body.get("title", ""), *body.get("entities", ()), *ends)
    return fold_text(request.subject) in map(fold_text, names)
