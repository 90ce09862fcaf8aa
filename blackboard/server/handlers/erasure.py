"""`forget`: checks the caller's rights, erases, and has Redis rewrite its files."""

from dataclasses import replace
from typing import get_args

from blackboard.model.errors import Forbidden, InvalidInput, VersionMismatch
from blackboard.model.memories import FINDING_PREFIX, Forgotten, memory_seq
from blackboard.model.names import subject_key
from blackboard.model.observations import observation_seq
from blackboard.model.operations.erasure import Forget
from blackboard.model.parts import owner_of
from blackboard.model.rights import SHARED, Permission, Rights
from blackboard.model.values import fold_text
from blackboard.server.context import Call
from blackboard.server.router import Router
from namespaces.erasure import erase
from namespaces.erasure import memories as memory_eraser
from namespaces.erasure import observations as observation_eraser
from namespaces.erasure.erasure import Erasure, Kind, may_change
from namespaces.erasure.subjects import is_short
from namespaces.erasure.tombstones import Tombstone
from namespaces.stores import boards, memories, names, observations
from namespaces.stores.memories import StoredMemory
from namespaces.stores.observations import StoredObservation
from namespaces.stores.writes import WriteHeader

router = Router()

_COUNTS = (*get_args(Kind), "kept")


def _forbidden(rights: Rights, what: str) -> Forbidden:
    return Forbidden(
        f'"{rights.name}" may not forget {what}. An agent forgets only in namespaces that it may '
        "write to; ask an operator."
    )


@router.handles(Forget)
async def forget(call: Call, request: Forget) -> Forgotten:
    _check(call.rights, request)
    if request.dry_run:
        return await _forget(call, request, call.write_header(request))

    async def count(header: WriteHeader) -> list[int]:
        forgotten = await _forget(call, request, header)
        return [getattr(forgotten, name) for name in _COUNTS]

    counts = await memories.write_in_steps(call.board, call.write_header(request), count)
    rewriter = call.services.file_rewriter
    # Even if nothing was found: an earlier call may have erased it and failed before this step.
    rewritten = request.wait and await rewriter.rewrite()
    if not request.wait:
        await rewriter.schedule()
    return Forgotten.model_validate(dict(zip(_COUNTS, counts, strict=False), rewritten=rewritten))


def _check(rights: Rights, request: Forget) -> None:
    if request.namespace == SHARED or (request.id or "").startswith(FINDING_PREFIX):
        raise InvalidInput(
            "A finding follows from observations, and goes when they do. Forget its subject, or "
            "the observations in its evidence."
        )
    if request.namespace is not None and not may_change(rights, request.namespace):
        raise _forbidden(rights, f'the namespace "{request.namespace}"')
    if owner_of(request.source or rights.name) != rights.name and not rights.has(
        Permission.OPERATE
    ):
        raise _forbidden(rights, f'the source "{request.source}"')
    if request.id and not (memory_seq(request.id) or observation_seq(request.id)):
        raise InvalidInput(
            "id must be that of a memory or an observation, such as mem-12 or obs-12. "
            "For a memory's key, pass key.",
            field="id",
        )


async def _forget(call: Call, request: Forget, header: WriteHeader) -> Forgotten:
    namespace = request.namespace
    if request.key is not None and not (namespace or request.source or request.id):
        namespace = await _namespace_of_key(call, request.key)
    subject = request.subject
    keeps_mentions = request.mentions is None and subject is not None and is_short(subject)
    mentions = request.mentions is not False and not keeps_mentions
    tombstone = Tombstone.of(call.rights, subject, request.source, namespace, mentions=mentions)
    erasure = Erasure(call.board, header, tombstone, request.dry_run)
    if request.id or request.key:
        records = await _named_records(call, request, namespace, erasure)
        erasure.tombstone = tombstone.only([(record.seq, record.time) for record in records])
    others = await _other_names(call, subject) if subject and not erasure.tombstone.records else {}
    if erasure.tombstone.records != ():
        own = erasure.tombstone
        for name, is_stored in others.items():
            finds_mentions = is_stored and mentions and not is_short(name)
            erasure.tombstone = Tombstone.of(
                call.rights, name, request.source, namespace, mentions=finds_mentions
            )
            await erase(erasure)
        erasure.tombstone = own
        await erase(erasure)
    kept = 0
    if keeps_mentions and erasure.tombstone.records is None:
        left = Erasure(call.board, header, replace(tombstone, mentions=True), dry_run=True)
        await erase(left)
        kept = left.counts.total() - (erasure.counts.total() if request.dry_run else 0)
    return Forgotten.model_validate({**erasure.counts, "kept": kept, "preview": erasure.preview})


async def _other_names(call: Call, subject: str) -> dict[str, bool]:
    """The subject's other spellings and aliases, each with whether the board has stored it."""
    known = await names.lookup(call.board, [subject])
    joined = known.aliases.joined("subject", known.spelled("subject", subject))
    # A private observation may have any spelling, which only the key finds.
    others = dict.fromkeys(filter(None, map(subject_key, joined)), False)
    others |= dict.fromkeys(map(fold_text, joined), True)
    others.pop(fold_text(subject), None)
    return others


async def _namespace_of_key(call: Call, key: str) -> str:
    """Finds a bare key's namespace. Agents reuse keys, so a guess could erase another's memory."""
    found = {
        memory.namespace
        for memory in await _versions(call, key, None)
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


async def _versions(call: Call, key: str, namespace: str | None) -> list[StoredMemory]:
    head = (await boards.progress(call.board)).head
    pages = memories.pages(call.board, head, namespace=namespace, key=key)
    return [memory async for page in pages for memory in page]


async def _named_records(
    call: Call, request: Forget, namespace: str | None, erasure: Erasure
) -> list[StoredMemory] | list[StoredObservation]:
    """What an id or a key names, if it passes the other filters."""
    if seq := observation_seq(request.id or ""):
        found = (await observations.fetch(call.board, [seq])).values()
        for observation in found:
            _require_may_change(call.rights, request, observation.namespace)
        return [o for o in found if not request.key and observation_eraser.matches(erasure, o)]
    if seq := memory_seq(request.id or ""):
        named, _ = await memories.fetch_some(call.board, [seq], expired=True)
        for memory in named:
            _require_may_change(call.rights, request, memory.namespace)
            if request.if_current and not memory.is_current():
                raise VersionMismatch(
                    "The memory has been rewritten since you read it, so nothing was forgotten. "
                    "Read it again.",
                    field="if_current",
                )
    else:
        named = await _versions(call, request.key or "", namespace)
    selected = [
        memory
        for memory in named
        if request.key in (None, memory.body.get("key")) and memory_eraser.matches(erasure, memory)
    ]
    return await memory_eraser.with_history(erasure, selected)


def _require_may_change(rights: Rights, request: Forget, namespace: str) -> None:
    """A record that the caller may not read is treated as if it did not exist."""
    if rights.may_read(namespace) and not may_change(rights, namespace):
        raise _forbidden(rights, f'{request.id}, which is in "{namespace}"')
