"""The ledger of actions. `lua/runs/begin_action.lua` holds the rule."""

from pydantic_core import from_json, to_json

from blackboard.model.operations.runs import execution as asks
from blackboard.model.operations.runs.control import ResolveAction
from blackboard.model.runs import Action
from blackboard.model.values import digest
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.leases import micros
from namespaces.stores.runs import decoding, items, queries, suppressions
from namespaces.stores.runs.execution import as_holder, brief, micros_of
from namespaces.stores.writes import WriteHeader

_BEGIN = Script("runs/begin_action")
_END = Script("runs/end_action")
_VERIFY = Script("runs/verify_action")
_RESOLVE = Script("runs/resolve_action")


async def begin(
    board: BoardStore, write_header: WriteHeader, ask: asks.BeginAction
) -> asks.ActionAnswer:
    recipients = [] if ask.to is None else suppressions.covering(ask.to)
    reply = await as_holder(
        board,
        _BEGIN,
        write_header,
        ask,
        name=ask.name,
        attempt=ask.attempt,
        to=ask.to,
        recipients=recipients,
        mark=digest(to_json([ask.name, *recipients[:1]]), 24) if ask.once_per == "board" else None,
        seed=items.name_key(board.name),
        idempotent=ask.idempotent,
        verifies=ask.verifies,
        attempts=ask.attempts,
        made=ask.made,
        timeout=micros(ask.timeout),
        interval=micros_of(ask.interval),
        pace=ask.rate_key and items.name_key(ask.rate_key),
    )
    if "action" in reply:
        reply["action"] = decoding.action(reply["action"])
    return asks.ActionAnswer(**reply)


async def end(board: BoardStore, write_header: WriteHeader, ask: asks.EndAction) -> Action:
    reply = await items.change(
        board,
        _END,
        write_header,
        to_json(ask.result),
        run=ask.run,
        name=ask.name,
        attempt=ask.attempt,
        state=ask.state,
        error=brief(ask.error),
        status_code=None if ask.status_code is None else to_json(ask.status_code).decode(),
        retry_micros=micros_of(ask.retry_after),
    )
    return decoding.action(from_json(reply))


async def verify(board: BoardStore, write_header: WriteHeader, ask: asks.VerifyAction) -> Action:
    result = to_json(ask.result)
    return decoding.action(
        await as_holder(board, _VERIFY, write_header, ask, result, name=ask.name)
    )


async def resolve(board: BoardStore, write_header: WriteHeader, ask: ResolveAction) -> Action:
    await items.change(
        board,
        _RESOLVE,
        write_header,
        to_json(ask.result),
        run=ask.run,
        name=ask.name,
        succeeded=ask.succeeded,
        reason=brief(ask.reason),
    )
    return await queries.action(board, ask.run, ask.name)
