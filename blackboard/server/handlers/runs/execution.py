"""The calls of a run's holder."""

from collections.abc import Awaitable
from typing import Any

from blackboard.model.errors import InvalidInput
from blackboard.model.operations.base import Write
from blackboard.model.operations.runs import execution as asks
from blackboard.model.runs import Action, Added, Checkpoint
from blackboard.model.settings import RunSettings
from blackboard.server.context import Call
from blackboard.server.router import Router
from namespaces.stores.runs import execution, ledger, queries
from namespaces.stores.runs.items import name_key
from namespaces.stores.writes import WriteHeader

router = Router()

_LONGEST_WAIT = 60


def settings(call: Call) -> RunSettings:
    return call.services.settings.runs


def _fence(call: Call, request: Write[Any]) -> WriteHeader:
    """The stamp of a write that keeps no reply, and so needs no digest of its body."""
    return call.write_header(request, b"")


@router.handles(asks.TakeRun)
def take_run(call: Call, request: asks.TakeRun) -> Awaitable[asks.Taken]:
    if not (request.lease.isascii() and request.lease.isalnum()):
        raise InvalidInput("lease must be made of letters and digits.", field="lease")
    return execution.take(call.board, _fence(call, request), request)


@router.handles(asks.ReleaseRun)
def release_run(call: Call, request: asks.ReleaseRun) -> Awaitable[None]:
    keep = settings(call).keep_steps_seconds
    return execution.release(call.board, _fence(call, request), request, keep)


@router.handles(asks.FinishRun)
async def finish_run(call: Call, request: asks.FinishRun) -> None:
    keep = settings(call).keep_steps_seconds
    await execution.finish(call.board, call.write_header(request), request, keep)


@router.handles(asks.WatchRun)
async def watch_run(call: Call, request: asks.WatchRun) -> None:
    async def look() -> bool | None:
        header = await queries.header(call.board, request.run)
        return header["revision"] != request.revision or None

    signal = f"run {name_key(request.run)}"
    await call.board.until(look, signal, timeout=min(request.wait, _LONGEST_WAIT))


@router.handles(asks.StartStep)
def start_step(call: Call, request: asks.StartStep) -> Awaitable[asks.StepAnswer]:
    return execution.start_step(call.board, _fence(call, request), request, call.limits)


@router.handles(asks.SaveStep)
def save_step(call: Call, request: asks.SaveStep) -> Awaitable[bool]:
    return execution.save_step(call.board, _fence(call, request), request, call.limits)


@router.handles(asks.SaveCheckpoint)
def save_checkpoint(call: Call, request: asks.SaveCheckpoint) -> Awaitable[Checkpoint]:
    most = settings(call).keep_checkpoints
    return execution.save_checkpoint(call.board, _fence(call, request), request, call.limits, most)


@router.handles(asks.AddRecords)
def add_records(call: Call, request: asks.AddRecords) -> Awaitable[Added]:
    return execution.add_records(call.board, call.write_header(request), request)


@router.handles(asks.PendingRecords)
def pending_records(call: Call, request: asks.PendingRecords) -> Awaitable[asks.PendingPage]:
    return execution.pending_records(call.board, _fence(call, request), request, call.limits)


@router.handles(asks.SaveRecord)
def save_record(call: Call, request: asks.SaveRecord) -> Awaitable[asks.SavedRecord]:
    if (request.outcome is None) == (request.error is None):
        raise InvalidInput("Give an outcome or an error, and not both.", field="outcome")
    return execution.save_record(call.board, _fence(call, request), request)


@router.handles(asks.BeginAction)
def begin_action(call: Call, request: asks.BeginAction) -> Awaitable[asks.ActionAnswer]:
    return ledger.begin(call.board, _fence(call, request), request)


@router.handles(asks.EndAction)
def end_action(call: Call, request: asks.EndAction) -> Awaitable[Action]:
    return ledger.end(call.board, _fence(call, request), request)


@router.handles(asks.VerifyAction)
def verify_action(call: Call, request: asks.VerifyAction) -> Awaitable[Action]:
    return ledger.verify(call.board, _fence(call, request), request)


@router.handles(asks.AskApproval)
def ask_approval(call: Call, request: asks.AskApproval) -> Awaitable[asks.ApprovalAnswer]:
    return execution.ask_approval(call.board, _fence(call, request), request)


@router.handles(asks.WaitSignal)
@router.handles(asks.Sleep)
def wait(call: Call, request: asks.WaitSignal | asks.Sleep) -> Awaitable[asks.WaitAnswer]:
    return execution.wait(call.board, _fence(call, request), request)


@router.handles(asks.HandOff)
def hand_off(call: Call, request: asks.HandOff) -> Awaitable[str]:
    return execution.hand_off(call.board, _fence(call, request), request)
