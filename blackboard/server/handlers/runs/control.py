"""Handles the changes that people and other agents make to a run."""

from collections.abc import Awaitable

from blackboard.model.operations.runs import control as ops
from blackboard.model.runs import Action, Approval, RunSummary, Suppression
from blackboard.server.context import Call
from blackboard.server.handlers.runs.queries import summary_of
from blackboard.server.router import Router
from namespaces.retention import delete_ended_runs
from namespaces.stores.runs import control, ledger, suppressions

router = Router()


@router.handles(ops.Decide)
def decide(call: Call, request: ops.Decide) -> Awaitable[Approval]:
    is_admin = call.rights.role == "admin"
    return control.decide(call.board, call.write_header(request), request, is_admin=is_admin)


@router.handles(ops.ResolveAction)
def resolve_action(call: Call, request: ops.ResolveAction) -> Awaitable[Action]:
    return ledger.resolve(call.board, call.write_header(request), request)


@router.handles(ops.SendSignal)
def send_signal(call: Call, request: ops.SendSignal) -> Awaitable[None]:
    return control.signal(call.board, call.write_header(request), request)


@router.handles(ops.PauseRun)
@router.handles(ops.ResumeRun)
async def pause_or_resume(call: Call, request: ops.PauseRun | ops.ResumeRun) -> RunSummary:
    await control.set_state(call.board, call.write_header(request), request)
    return await summary_of(call, request.run)


@router.handles(ops.CancelRun)
async def cancel(call: Call, request: ops.CancelRun) -> RunSummary:
    write_header, keep = call.write_header(request), call.services.settings.runs.keep_steps_seconds
    await control.set_state(call.board, write_header, request, request.reason, keep)
    return await summary_of(call, request.run)


@router.handles(ops.ForkRun)
async def fork(call: Call, request: ops.ForkRun) -> RunSummary:
    await control.fork(call.board, call.write_header(request), request)
    return await summary_of(call, request.new_id)


@router.handles(ops.DeleteRun)
def delete_run(call: Call, request: ops.DeleteRun) -> Awaitable[None]:
    return control.delete(call.board, request.run)


@router.handles(ops.DeleteRuns)
def delete_runs(call: Call, request: ops.DeleteRuns) -> Awaitable[int]:
    return delete_ended_runs(
        call.board,
        request.older_than,
        dry_run=request.dry_run,
        may_delete=lambda run: call.rights.may_read_run(run.get("private")),
    )


@router.handles(ops.Suppress)
def suppress(call: Call, request: ops.Suppress) -> Awaitable[Suppression]:
    return suppressions.add(call.board, call.write_header(request), request.address, request.reason)


@router.handles(ops.Unsuppress)
def unsuppress(call: Call, request: ops.Unsuppress) -> Awaitable[None]:
    return suppressions.remove(call.board, call.write_header(request), request.address)
