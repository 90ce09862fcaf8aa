"""Handles who may enter and read a run."""

from collections.abc import Awaitable

from blackboard.model.operations.runs import access as ops
from blackboard.model.rights import RunAccess
from blackboard.server.context import Call
from blackboard.server.router import Router
from namespaces.stores.runs import access, queries

router = Router()


@router.handles(ops.ReadRunAccess)
async def read_run_access(call: Call, request: ops.ReadRunAccess) -> RunAccess:
    header = await queries.header(call.board, request.run)
    return RunAccess(
        run=request.run,
        owner=header.get("owner"),
        members=sorted(header.get("members", ())),
        private=sorted(header.get("private", ())),
    )


@router.handles(ops.GrantRun)
def grant_run(call: Call, request: ops.GrantRun) -> Awaitable[None]:
    return access.grant(call.board, call.write_header(request), call.rights, request, call.limits)
