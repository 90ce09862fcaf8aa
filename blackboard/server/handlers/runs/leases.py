"""Handles taking, releasing, finishing, watching and handing off a run."""

from collections.abc import Awaitable
from typing import Any

from blackboard.model.errors import InvalidInput
from blackboard.model.operations.base import Write
from blackboard.model.operations.runs import leases as ops
from blackboard.server.context import Call
from blackboard.server.router import Router
from namespaces.stores.runs import leases, queries
from namespaces.stores.runs.items import name_key
from namespaces.stores.writes import WriteHeader

router = Router()

_MAX_WAIT = 60


def plain_header(call: Call, request: Write[Any]) -> WriteHeader:
    """The header of a write that stores no reply, and so needs no digest of its body."""
    return call.write_header(request, b"")


@router.handles(ops.TakeRun)
def take_run(call: Call, request: ops.TakeRun) -> Awaitable[ops.Taken]:
    if not (request.lease.isascii() and request.lease.isalnum()):
        raise InvalidInput("lease must be made of letters and digits.", field="lease")
    return leases.take(call.board, plain_header(call, request), call.rights, request)


@router.handles(ops.ReleaseRun)
def release_run(call: Call, request: ops.ReleaseRun) -> Awaitable[None]:
    keep = call.services.settings.runs.keep_steps_seconds
    return leases.release(call.board, plain_header(call, request), request, keep)


@router.handles(ops.FinishRun)
async def finish_run(call: Call, request: ops.FinishRun) -> None:
    keep = call.services.settings.runs.keep_steps_seconds
    await leases.finish(call.board, call.write_header(request), request, keep)


@router.handles(ops.WatchRun)
async def watch_run(call: Call, request: ops.WatchRun) -> None:
    async def check() -> bool | None:
        header = await queries.header(call.board, request.run)
        return header["revision"] != request.revision or None

    signal = f"run {name_key(request.run)}"
    await call.board.until(check, signal, timeout=min(request.wait, _MAX_WAIT))


@router.handles(ops.HandOff)
def hand_off(call: Call, request: ops.HandOff) -> Awaitable[str]:
    return leases.hand_off(call.board, plain_header(call, request), request)
