"""Checks that premises exist, and lists what rests on a finding."""

import re
from collections.abc import Sequence

from blackboard.model.errors import InvalidInput, NotFound
from blackboard.model.findings import Finding
from blackboard.model.operations.premises import ListDependants
from blackboard.model.record import Page
from blackboard.server.context import Call
from blackboard.server.router import Router
from namespaces.stores import premise_chains, premises
from namespaces.stores.memories import StoredMemory

router = Router()

_PAGE_TOKEN = re.compile(r"[A-Za-z0-9+/]{24}")


async def require_known(call: Call, given: Sequence[Sequence[str]]) -> None:
    """`given` has the premises of each of a request's observations or memories."""
    if not (ids := dict.fromkeys(id for own in given for id in own)):
        return
    if unknown := await premises.first_unknown(call.board, ids):
        raise InvalidInput(
            f'given has "{unknown}", and the board "{call.board.name}" has no such finding. '
            "Pass one of a topic's findings, or its id.",
            field="given",
            index=next(at for at, own in enumerate(given) if unknown in own),
        )


async def suspended_memories(
    call: Call, memories: Sequence[StoredMemory], at: int | None
) -> set[int]:
    """The seqs of those that rest on a fallen premise, once the caller's writes have counted."""
    if not any("given" in memory.body for memory in memories):
        return set()
    return await premises.suspended(call.board, memories, await call.derived_at(at))


@router.handles(ListDependants)
async def dependants(call: Call, request: ListDependants) -> Page[Finding]:
    if request.page is None:
        await call.caught_up()
        if await premises.first_unknown(call.board, [request.finding]):
            raise NotFound(
                f'The board "{call.board.name}" has no finding "{request.finding}". Check the id.'
            )
    elif not _PAGE_TOKEN.fullmatch(request.page):
        raise InvalidInput("page must be one that this server gave.", field="page")
    items, after = await premise_chains.dependants_of(
        call.board, request.finding, request.page or "", request.limit
    )
    return Page[Finding](items=items, next=after)
