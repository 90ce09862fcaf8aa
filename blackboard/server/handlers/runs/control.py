"""Handles the changes that people and other agents make to a run."""

from collections.abc import Awaitable

from blackboard.model.operations.runs.control import (
    CancelRun,
    Decide,
    DeleteRun,
    ForkRun,
    PauseRun,
    ResolveAction,
    ResumeRun,
    SendSignal,
    Suppress,
    Unsuppress,
)
from blackboard.model.runs import Action, Approval, RunSummary, Suppression
from blackboard.server.context import Call
from blackboard.server.handlers.runs.queries import summary_of
from blackboard.server.router import Router
from namespaces.stores.runs import control, ledger, suppressions

router = Router()


@router.handles(Decide)
def decide(call: Call, request: Decide) -> Awaitable[Approval]:
    is_admin = call.rights.role == "admin"
    return control.decide(call.board, call.write_header(request), request, is_admin=is_admin)


@router.handles(ResolveAction)
def resolve_action(call: Call, request: ResolveAction) -> Awaitable[Action]:
    return ledger.resolve(call.board, call.write_header(request), request)


@router.handles(SendSignal)
def send_signal(call: Call, request: SendSignal) -> Awaitable[None]:
    return control.signal(call.board, call.write_header(request), request)


@router.handles(PauseRun)
@router.handles(ResumeRun)
async def pause_or_resume(call: Call, request: PauseRun | ResumeRun) -> RunSummary:
    await control.set_state(
        call.board, call.write_header(request), request.run, request.operation.name
    )
    return await summary_of(call, request.run)


@router.handles(CancelRun)
async def cancel(call: Call, request: CancelRun) -> RunSummary:
    write_header, keep = call.write_header(request), call.services.settings.runs.keep_steps_seconds
    await control.set_state(call.board, write_header, request.run, "cancel", request.reason, keep)
    return await summary_of(call, request.run)


@router.handles(ForkRun)
async def fork(call: Call, request: ForkRun) -> RunSummary:
    await control.fork(call.board, call.write_header(request), request)
    return await summary_of(call, request.new_id)


@router.handles(DeleteRun)
def delete_run(call: Call, request: DeleteRun) -> Awaitable[None]:
    return control.delete(call.board, request.run)


@router.handles(Suppress)
def suppress(call: Call, request: Suppress) -> Awaitable[Suppression]:
    return suppressions.add(call.board, call.write_header(request), request.address, request.reason)


@router.handles(Unsuppress)
def unsuppress(call: Call, request: Unsuppress) -> Awaitable[None]:
    return suppressions.remove(call.board, call.write_header(request), request.address)
