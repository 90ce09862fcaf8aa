"""The ledger of actions. `lua/runs/begin_action.lua` decides whether an attempt may start."""

from pydantic_core import from_json, to_json

from blackboard.model.operations.runs import execution as ops
from blackboard.model.operations.runs.control import ResolveAction
from blackboard.model.record import to_micros
from blackboard.model.runs import Action
from blackboard.model.values import digest
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.leases import micros
from namespaces.stores.runs import decoding, items, queries, suppressions
from namespaces.stores.runs.leases import as_holder, optional_micros, truncate_error
from namespaces.stores.writes import WriteHeader

_BEGIN = Script("runs/begin_action")
_END = Script("runs/end_action")
_VERIFY = Script("runs/verify_action")
_AWAIT = Script("runs/await_resolution")
_RESOLVE = Script("runs/resolve_action")


async def begin(
    board: BoardStore, header: WriteHeader, request: ops.BeginAction
) -> ops.ActionAnswer:
    recipients = [] if request.to is None else suppressions.covering(request.to)

    def dedup_key(name: str | None) -> str | None:
        is_needed = name is not None and request.once_per == "board"
        return digest(to_json([name, *recipients[:1]]), 24) if is_needed else None

    reply = await as_holder(
        board,
        _BEGIN,
        header,
        request,
        name=request.name,
        attempt=request.attempt,
        to=request.to,
        recipients=recipients,
        dedup_key=dedup_key(request.name),
        was=request.was,
        old_dedup_key=dedup_key(request.was),
        arguments=request.arguments,
        returns=request.returns,
        is_shared=request.once_per is not None,
        seed=items.name_key(board.name),
        idempotent=request.idempotent,
        verifies=request.verifies,
        attempts=request.attempts,
        made=request.made,
        timeout=micros(request.timeout),
        interval=optional_micros(request.interval),
        rate_key=request.rate_key and items.name_key(request.rate_key),
    )
    if "action" in reply:
        stored = reply["action"]
        reply["action"] = decoding.action(stored)
        if reply["verdict"] == "succeeded":
            reply |= {"types": stored.get("types"), "hidden": decoding.value(stored, "hidden")}
    return ops.ActionAnswer(**reply)


def _beside_result(request: ops.ResultFields) -> dict[str, str | None]:
    hidden = None if request.hidden is None else to_json(request.hidden).decode()
    return {"types": request.types, "hidden": hidden}


async def end(board: BoardStore, header: WriteHeader, request: ops.EndAction) -> Action:
    reply = await items.run_script(
        board,
        _END,
        header,
        to_json(request.result),
        run=request.run,
        name=request.name,
        attempt=request.attempt,
        state=request.state,
        error=truncate_error(request.error),
        status_code=None if request.status_code is None else to_json(request.status_code).decode(),
        retry_micros=optional_micros(request.retry_after),
        **_beside_result(request),
    )
    return decoding.action(from_json(reply))


async def verify(board: BoardStore, header: WriteHeader, request: ops.VerifyAction) -> Action:
    result, beside = to_json(request.result), _beside_result(request)
    return decoding.action(
        await as_holder(board, _VERIFY, header, request, result, name=request.name, **beside)
    )


async def await_resolution(
    board: BoardStore, header: WriteHeader, request: ops.AwaitResolution
) -> bool:
    should_wait = await items.run_script(
        board,
        _AWAIT,
        header,
        run=request.run,
        name=request.name,
        updated=str(to_micros(request.updated)),
        expected=truncate_error(request.expected),
        may_retry=request.may_retry,
    )
    return bool(should_wait)


async def resolve(board: BoardStore, header: WriteHeader, request: ResolveAction) -> Action:
    await items.run_script(
        board,
        _RESOLVE,
        header,
        to_json(request.result),
        run=request.run,
        name=request.name,
        succeeded=request.succeeded,
        reason=truncate_error(request.reason),
        if_updated=request.if_updated and str(to_micros(request.if_updated)),
    )
    return await queries.action(board, request.run, request.name)
