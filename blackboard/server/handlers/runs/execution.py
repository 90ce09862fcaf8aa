"""Handles the calls of the process that executes a run."""

from collections.abc import Awaitable

from blackboard.model.errors import InvalidInput
from blackboard.model.operations.runs import execution as ops
from blackboard.model.runs import Action, Added, Checkpoint
from blackboard.server.context import Call
from blackboard.server.handlers.runs.leases import plain_header
from blackboard.server.router import Router
from namespaces.stores.runs import execution, ledger

router = Router()


@router.handles(ops.StartStep)
def start_step(call: Call, request: ops.StartStep) -> Awaitable[ops.StepAnswer]:
    return execution.start_step(call.board, plain_header(call, request), request, call.limits)


@router.handles(ops.SaveStep)
def save_step(call: Call, request: ops.SaveStep) -> Awaitable[bool]:
    return execution.save_step(call.board, plain_header(call, request), request, call.limits)


@router.handles(ops.SaveCheckpoint)
def save_checkpoint(call: Call, request: ops.SaveCheckpoint) -> Awaitable[Checkpoint]:
    keep = call.services.settings.runs.keep_checkpoints
    return execution.save_checkpoint(
        call.board, plain_header(call, request), request, call.limits, keep
    )


@router.handles(ops.AddRecords)
def add_records(call: Call, request: ops.AddRecords) -> Awaitable[Added]:
    return execution.add_records(call.board, call.write_header(request), request)


@router.handles(ops.PendingRecords)
def pending_records(call: Call, request: ops.PendingRecords) -> Awaitable[ops.PendingPage]:
    return execution.pending_records(call.board, plain_header(call, request), request, call.limits)


@router.handles(ops.SaveRecord)
def save_record(call: Call, request: ops.SaveRecord) -> Awaitable[ops.SavedRecord]:
    if (request.outcome is None) == (request.error is None):
        raise InvalidInput("Give an outcome or an error, and not both.", field="outcome")
    return execution.save_record(call.board, plain_header(call, request), request)


@router.handles(ops.BeginAction)
def begin_action(call: Call, request: ops.BeginAction) -> Awaitable[ops.ActionAnswer]:
    return ledger.begin(call.board, plain_header(call, request), request)


@router.handles(ops.EndAction)
def end_action(call: Call, request: ops.EndAction) -> Awaitable[Action]:
    return ledger.end(call.board, plain_header(call, request), request)


@router.handles(ops.VerifyAction)
def verify_action(call: Call, request: ops.VerifyAction) -> Awaitable[Action]:
    return ledger.verify(call.board, plain_header(call, request), request)


@router.handles(ops.AwaitResolution)
def await_resolution(call: Call, request: ops.AwaitResolution) -> Awaitable[bool]:
    return ledger.await_resolution(call.board, plain_header(call, request), request)


@router.handles(ops.AskApproval)
def ask_approval(call: Call, request: ops.AskApproval) -> Awaitable[ops.ApprovalAnswer]:
    return execution.ask_approval(call.board, plain_header(call, request), request)


@router.handles(ops.WaitSignal)
@router.handles(ops.Sleep)
def wait(call: Call, request: ops.WaitSignal | ops.Sleep) -> Awaitable[ops.WaitAnswer]:
    return execution.wait(call.board, plain_header(call, request), request)
