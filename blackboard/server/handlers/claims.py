"""Handles claims."""

from blackboard.model.dispatch import ClaimInfo
from blackboard.model.operations.claims import ChangeClaim, ListClaims, ReopenClaim, TakeClaim
from blackboard.model.record import Page
from blackboard.model.rights import Permission
from blackboard.server.context import Call
from blackboard.server.router import Router
from namespaces.stores import claims

router = Router()


@router.handles(TakeClaim)
async def claim(call: Call, request: TakeClaim) -> ClaimInfo | None:
    return await claims.take(call.board, call.write_header(request), request)


@router.handles(ChangeClaim)
async def change_claim(call: Call, request: ChangeClaim) -> None:
    await claims.change(call.board, call.write_header(request), request)


@router.handles(ReopenClaim)
async def reopen_claim(call: Call, request: ReopenClaim) -> None:
    is_operator = call.rights.has(Permission.OPERATE)
    await claims.reopen(call.board, call.write_header(request), request, is_operator=is_operator)


@router.handles(ListClaims)
async def list_claims(call: Call, request: ListClaims) -> Page[ClaimInfo]:
    found = await claims.list_after(call.board, request.page, request.limit)
    more = found and await claims.list_after(call.board, found[-1].key, 1)
    return Page[ClaimInfo](
        items=[
            claim
            for claim in found
            if request.state in (None, claim.state) and request.source in (None, claim.source)
        ],
        next=found[-1].key if more else None,
    )
