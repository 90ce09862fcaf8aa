"""Handles the calls of the process that executes a run."""

from collections.abc import Awaitable
from typing import Any

from blackboard.model.errors import InvalidInput
from blackboard.model.operations.base import Write
from blackboard.model.operations.runs import execution as ops
from blackboard.model.runs import Action, Added, Checkpoint
from blackboard.server.context import Call
from blackboard.server.router import Router
from namespaces.stores.runs import execution, ledger, queries
from namespaces.stores.runs.items import name_key
from namespaces.stores.writes import WriteHeader

router = Router()

_MAX_WAIT = 60


def _header(call: Call, request: Write[Any]) -> WriteHeader:
    """The header of a write that stores no reply, and so needs no digest of its body."""
    return call.write_header(request, b"")


@router.handles(ops.TakeRun)
def take_run(call: Call, request: ops.TakeRun) -> Awaitable[ops.Taken]:
    if not (request.lease.isascii() and request.lease.isalnum()):
        raise InvalidInput("lease must be made of letters and digits.", field="lease")
    return execution.take(call.board, _header(call, request), request)


@router.handles(ops.ReleaseRun)
def release_run(call: Call, request: ops.ReleaseRun) -> Awaitable[None]:
    keep = call.services.settings.runs.keep_steps_seconds
    return execution.release(call.board, _header(call, request), request, keep)


@router.handles(ops.FinishRun)
async def finish_run(call: Call, request: ops.FinishRun) -> None:
    keep = call.services.settings.runs.keep_steps_seconds
    await execution.finish(call.board, call.write_header(request), request, keep)


@router.handles(ops.WatchRun)
async def watch_run(call: Call, request: ops.WatchRun) -> None:
    async def check() -> bool | None:
        header = await queries.header(call.board, request.run)
        return header["revision"] != request.revision or None

    signal = f"run {name_key(request.run)}"
    await call.board.until(check, signal, timeout=min(request.wait, _MAX_WAIT))


@router.handles(ops.StartStep)
def start_step(call: Call, request: ops.StartStep) -> Awaitable[ops.StepAnswer]:
    return execution.start_step(call.board, _header(call, request), request, call.limits)


@router.handles(ops.SaveStep)
def save_step(call: Call, request: ops.SaveStep) -> Awaitable[bool]:
    return execution.save_step(call.board, _header(call, request), request, call.limits)


@router.handles(ops.SaveCheckpoint)
def save_checkpoint(call: Call, request: ops.SaveCheckpoint) -> Awaitable[Checkpoint]:
    keep = call.services.settings.runs.keep_checkpoints
    return execution.save_checkpoint(call.board, _header(call, request), request, call.limits, keep)


@router.handles(ops.AddRecords)
def add_records(call: Call, request: ops.AddRecords) -> Awaitable[Added]:
    return execution.add_records(call.board, call.write_header(request), request)


@router.handles(ops.PendingRecords)
def pending_records(call: Call, request: ops.PendingRecords) -> Awaitable[ops.PendingPage]:
    return execution.pending_records(call.board, _header(call, request), request, call.limits)


@router.handles(ops.SaveRecord)
def save_record(call: Call, request: ops.SaveRecord) -> Awaitable[ops.SavedRecord]:
    if (request.outcome is None) == (request.error is None):
        raise InvalidInput("Give an outcome or an error, and not both.", field="outcome")
    return execution.save_record(call.board, _header(call, request), request)


@router.handles(ops.BeginAction)
def begin_action(call: Call, request: ops.BeginAction) -> Awaitable[ops.ActionAnswer]:
    return ledger.begin(call.board, _header(call, request), request)


@router.handles(ops.EndAction)
def end_action(call: Call, request: ops.EndAction) -> Awaitable[Action]:
    return ledger.end(call.board, _header(call, request), request)


@router.handles(ops.VerifyAction)
def verify_action(call: Call, request: ops.VerifyAction) -> Awaitable[Action]:
    return ledger.verify(call.board, _header(call, request), request)


@router.handles(ops.AskApproval)
def ask_approval(call: Call, request: ops.AskApproval) -> Awaitable[ops.ApprovalAnswer]:
    return execution.ask_approval(call.board, _header(call, request), request)


@router.handles(ops.WaitSignal)
@router.handles(ops.Sleep)
def wait(call: Call, request: ops.WaitSignal | ops.Sleep) -> Awaitable[ops.WaitAnswer]:
    return execution.wait(call.board, _header(call, request), request)


@router.handles(ops.HandOff)
def hand_off(call: Call, request: ops.HandOff) -> Awaitable[str]:
    return execution.hand_off(call.board, _header(call, request), request)
