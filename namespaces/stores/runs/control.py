"""What people and other agents do to a run."""

from pydantic_core import to_json

from blackboard.model.operations.runs.control import Decide, ForkRun, SendSignal
from blackboard.model.runs import Approval
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.leases import micros, new_token
from namespaces.stores.runs import decoding, items
from namespaces.stores.runs.execution import brief
from namespaces.stores.writes import WriteHeader

_STEER = Script("runs/steer")
_DECIDE = Script("runs/decide")
_SIGNAL = Script("runs/signal")
_FORK = Script("runs/fork")
_DELETE = Script("runs/delete")


async def set_state(
    board: BoardStore,
    write_header: WriteHeader,
    run: str,
    how: str,
    reason: str | None = None,
    keep: float = 0,
) -> None:
    await items.change(
        board, _STEER, write_header, run=run, how=how, reason=brief(reason), keep=micros(keep)
    )


async def decide(
    board: BoardStore, write_header: WriteHeader, ask: Decide, *, is_admin: bool
) -> Approval:
    field = await items.change(
        board,
        _DECIDE,
        write_header,
        to_json(ask.value),
        run=ask.run,
        name=ask.name,
        approved=ask.approved,
        reason=ask.reason,
        digest=ask.digest,
        is_admin=is_admin,
    )
    return decoding.approval(await items.item(board, field.decode()))


async def signal(board: BoardStore, write_header: WriteHeader, ask: SendSignal) -> None:
    await items.change(board, _SIGNAL, write_header, to_json(ask.value), run=ask.run, name=ask.name)


async def fork(board: BoardStore, write_header: WriteHeader, ask: ForkRun) -> None:
    token = write_header["key"] + write_header["body"] if "key" in write_header else new_token()
    while not await items.change(
        board, _FORK, write_header, run=ask.run, version=ask.version, new_id=ask.new_id, token=token
    ):
        pass


async def delete(board: BoardStore, run: str) -> None:
    while not await board.run(_DELETE, run):
        pass
