"""Controlling a run from outside: pause, resume, cancel, approve, signal, fork and delete."""

from pydantic_core import to_json

from blackboard.model.operations.runs.control import (
    CancelRun,
    Decide,
    ForkRun,
    PauseRun,
    ResumeRun,
    SendSignal,
)
from blackboard.model.runs import Approval
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.leases import micros, new_token
from namespaces.stores.runs import decoding, items
from namespaces.stores.runs.leases import truncate_error
from namespaces.stores.writes import WriteHeader

_SET_STATE = Script("runs/set_state")
_DECIDE = Script("runs/decide_approval")
_SIGNAL = Script("runs/send_signal")
_FORK = Script("runs/fork")
_DELETE = Script("runs/delete")


async def set_state(
    board: BoardStore,
    header: WriteHeader,
    request: PauseRun | ResumeRun | CancelRun,
    reason: str | None = None,
    keep: float = 0,
) -> None:
    reason = truncate_error(reason)
    await items.run_script(
        board,
        _SET_STATE,
        header,
        run=request.run,
        how=request.operation.name,
        reason=reason,
        keep=micros(keep),
        if_state=request.if_state,
    )


async def decide(
    board: BoardStore, header: WriteHeader, request: Decide, *, is_admin: bool
) -> Approval:
    field = await items.run_script(
        board,
        _DECIDE,
        header,
        to_json(request.value),
        run=request.run,
        name=request.name,
        approved=request.approved,
        reason=request.reason,
        digest=request.digest,
        is_admin=is_admin,
    )
    return decoding.approval(await items.item(board, field.decode()))


async def signal(board: BoardStore, header: WriteHeader, request: SendSignal) -> None:
    await items.run_script(
        board, _SIGNAL, header, to_json(request.value), run=request.run, name=request.name
    )


async def fork(board: BoardStore, header: WriteHeader, request: ForkRun) -> None:
    token = header["key"] + header["body"] if "key" in header else new_token()
    while not await items.run_script(
        board,
        _FORK,
        header,
        run=request.run,
        version=request.version,
        new_id=request.new_id,
        token=token,
    ):
        pass


async def delete(board: BoardStore, run: str) -> None:
    while not await board.run(_DELETE, run):
        pass
