"""A run's lease: taking and releasing it, finishing the run, and handing work off."""

import json
from typing import Any

from pydantic_core import from_json, to_json

from blackboard.model.errors import RunBusy
from blackboard.model.operations.runs import leases as ops
from blackboard.model.rights import Rights
from blackboard.model.values import digest
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.leases import micros
from namespaces.stores.runs import access, decoding, items
from namespaces.stores.writes import WriteHeader

_TAKE = Script("runs/take")
_RELEASE = Script("runs/release")
_FINISH = Script("runs/finish")
_HAND_OFF = Script("runs/hand_off")
_MAX_ERROR_CHARS = 2000


def optional_micros(seconds: float | None) -> int | None:
    return None if seconds is None else round(seconds * 1_000_000)


def truncate_error(error: str | None) -> str | None:
    return error[:_MAX_ERROR_CHARS] + "…" if error and len(error) > _MAX_ERROR_CHARS else error


def canonical(value: Any) -> bytes:
    return json.dumps(value, sort_keys=True).encode()


async def as_holder(
    board: BoardStore,
    script: Script,
    header: WriteHeader,
    held: ops.LeasedRunFields,
    content: bytes = b"",
    /,
    **fields: Any,
) -> Any:
    """Runs a script that needs the run's lease, and decodes its JSON reply."""
    reply = await items.run_script(
        board, script, header, content, run=held.run, lease=held.lease, **fields
    )
    return from_json(reply) if reply else None


async def take(
    board: BoardStore, header: WriteHeader, rights: Rights, request: ops.TakeRun
) -> ops.Taken:
    reply = await items.run_script(
        board,
        _TAKE,
        header,
        run=request.run,
        lease=request.lease,
        micros=micros(request.seconds),
        create=request.create,
        by_trigger=request.by_trigger,
        caller=access.caller(rights),
        keep_checkpoints=request.keep_checkpoints,
        keep_micros=optional_micros(request.keep_seconds),
    )
    taken = from_json(reply)
    if "busy" in taken:
        raise RunBusy(
            f'Run "{request.run}" is held by "{taken["busy"]}". Wait until it leaves; if it has '
            f"died, its lease ends in {taken['seconds']:.1f} s.",
            holder=taken["busy"],
            retry_after=taken["seconds"],
        )
    if "last" in taken:
        taken["last"] = decoding.checkpoint(request.run, from_json(taken["last"]))
    return ops.Taken(**taken, memory_version=decoding.memory_version(int(taken.get("known", 0))))


async def release(
    board: BoardStore, header: WriteHeader, request: ops.ReleaseRun, keep: float
) -> None:
    await as_holder(
        board,
        _RELEASE,
        header,
        request,
        how=request.how,
        error=truncate_error(request.error),
        keep=micros(keep),
    )


async def finish(
    board: BoardStore, header: WriteHeader, request: ops.FinishRun, keep: float
) -> None:
    outcome = to_json({"outcome": request.outcome, "lessons": request.lessons})
    await as_holder(board, _FINISH, header, request, outcome, keep=micros(keep))


async def hand_off(board: BoardStore, header: WriteHeader, request: ops.HandOff) -> str:
    handoff = {"fields": request.fields, "records": request.records, "evidence": request.evidence}
    identity = digest(canonical([request.agent, handoff]), 16)
    signal = f"handoff {identity}"
    await as_holder(
        board,
        _HAND_OFF,
        header,
        request,
        to_json({**handoff, "id": signal, "reply": signal}),
        agent=request.agent,
        digest=identity,
        records=request.records,
    )
    return signal
