"""What a run's holder does: taking and leaving it, steps, checkpoints, records and waits."""

import json
from typing import Any

from pydantic_core import from_json, to_json

from blackboard.model.errors import DecisionChanged, RunBusy
from blackboard.model.limits import Limits
from blackboard.model.operations.runs import execution as asks
from blackboard.model.operations.runs.execution import Held
from blackboard.model.runs import Added, Checkpoint, Revision
from blackboard.model.values import digest
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.redis.keys import padded
from namespaces.redis.scripts import Script
from namespaces.stores.leases import micros
from namespaces.stores.runs import decoding, items
from namespaces.stores.runs.suppressions import address_hash
from namespaces.stores.writes import WriteHeader

_TAKE = Script("runs/take")
_RELEASE = Script("runs/release")
_FINISH = Script("runs/finish")
_START_STEP = Script("runs/start_step")
_SAVE_STEP = Script("runs/save_step")
_SAVE_CHECKPOINT = Script("runs/save_checkpoint")
_ADD_RECORDS = Script("runs/add_records")
_PENDING_RECORDS = Script("runs/pending_records")
_SAVE_RECORD = Script("runs/save_record")
_ASK_APPROVAL = Script("runs/ask_approval")
_WAIT = Script("runs/wait")
_HAND_OFF = Script("runs/hand_off")

_ERROR_CHARS = 2000


def micros_of(seconds: float | None) -> int | None:
    return None if seconds is None else round(seconds * 1_000_000)


def brief(error: str | None) -> str | None:
    return error if error is None or len(error) <= _ERROR_CHARS else error[:_ERROR_CHARS] + "…"


def _canonical(value: Any) -> bytes:
    return json.dumps(value, sort_keys=True).encode()


async def as_holder(
    board: BoardStore,
    script: Script,
    write_header: WriteHeader,
    held: Held,
    content: bytes = b"",
    /,
    **ask: Any,
) -> Any:
    reply = await items.change(
        board, script, write_header, content, run=held.run, lease=held.lease, **ask
    )
    return from_json(reply) if reply else None


async def take(board: BoardStore, write_header: WriteHeader, ask: asks.TakeRun) -> asks.Taken:
    reply = await items.change(
        board,
        _TAKE,
        write_header,
        run=ask.run,
        lease=ask.lease,
        micros=micros(ask.seconds),
        create=ask.create,
        keep_checkpoints=ask.keep_checkpoints,
        keep_micros=micros_of(ask.keep_seconds),
    )
    taken = from_json(reply)
    if "busy" in taken:
        raise RunBusy(
            f'Run "{ask.run}" is held by "{taken["busy"]}". Wait until it leaves; if it has died, '
            f"its lease ends in {taken['seconds']:.1f} s.",
            holder=taken["busy"],
            retry_after=taken["seconds"],
        )
    if "last" in taken:
        taken["last"] = decoding.checkpoint(ask.run, from_json(taken["last"]))
    return asks.Taken(**taken, memory_version=decoding.memory_version(int(taken.get("known", 0))))


async def release(
    board: BoardStore, write_header: WriteHeader, ask: asks.ReleaseRun, keep: float
) -> None:
    await as_holder(
        board, _RELEASE, write_header, ask, how=ask.how, error=brief(ask.error), keep=micros(keep)
    )


async def finish(
    board: BoardStore, write_header: WriteHeader, ask: asks.FinishRun, keep: float
) -> None:
    ending = to_json({"outcome": ask.outcome, "lessons": ask.lessons})
    await as_holder(board, _FINISH, write_header, ask, ending, keep=micros(keep))


def _need_room_for_step(reply: dict[str, Any], run: str, limits: Limits) -> None:
    if "full" in reply:
        raise limits.exceeded("run_steps", f'Run "{run}" has no room for another step')


async def start_step(
    board: BoardStore, write_header: WriteHeader, ask: asks.StartStep, limits: Limits
) -> asks.StepAnswer:
    reply = await as_holder(
        board, _START_STEP, write_header, ask, name=ask.name, most=limits.run_steps
    )
    _need_room_for_step(reply, ask.run, limits)
    if "stored" in reply:
        return asks.StepAnswer(done=True, result=from_json(reply["stored"])[1]["result"])
    return asks.StepAnswer(**reply)


async def save_step(
    board: BoardStore, write_header: WriteHeader, ask: asks.SaveStep, limits: Limits
) -> bool:
    step = to_json({"name": ask.name, "result": ask.result})
    reply = await as_holder(
        board, _SAVE_STEP, write_header, ask, step, name=ask.name, most=limits.run_steps
    )
    _need_room_for_step(reply, ask.run, limits)
    return bool(reply.get("clear"))


def _revisions(ask: asks.SaveCheckpoint, committed: dict[str, Any]) -> list[Revision]:
    revisions = []
    for name, was in committed.items():
        if name in ask.decisions and _canonical(ask.decisions[name]) == _canonical(was):
            continue
        if name not in ask.revise:
            raise DecisionChanged(
                f'Run "{ask.run}" has committed the decision "{name}" as {json.dumps(was):.200}. '
                f'Keep it, or change it on purpose with revise={{"{name}": "the reason"}}.',
                decision=name,
            )
        revisions.append(Revision(decision=name, was=was, reason=ask.revise[name]))
    return revisions


async def save_checkpoint(
    board: BoardStore,
    write_header: WriteHeader,
    ask: asks.SaveCheckpoint,
    limits: Limits,
    most: int,
) -> Checkpoint:
    """The script takes this version only after the one that it is compared with here."""
    facts = {name: getattr(ask, name) for name in asks.Facts.model_fields}
    content = to_json(facts)
    if len(content) > limits.value_bytes:
        raise limits.exceeded("value_bytes", f"The checkpoint takes {len(content):,} bytes as JSON")
    before = await items.item(board, f"{items.name_key(ask.run)}c{padded(ask.version - 1)}")
    facts["revisions"] = _revisions(ask, before[-1].get("decisions", {}) if before else {})
    reply = await as_holder(
        board,
        _SAVE_CHECKPOINT,
        write_header,
        ask,
        to_json({name: fact for name, fact in facts.items() if fact is not None}),
        version=ask.version,
        stage=ask.stage,
        digest=digest(content, 16),
        most=most,
    )
    return decoding.checkpoint(ask.run, from_json(reply["stored"]))


def _names(new: asks.NewRecord) -> list[tuple[str, str]]:
    names = dict.fromkeys([new.id, *new.aliases])
    return [(name, address_hash(name) if len(names) > 1 else "") for name in names]


async def add_records(board: BoardStore, write_header: WriteHeader, ask: asks.AddRecords) -> Added:
    rows = [
        (to_json({"id": new.id, "data": new.data}).decode(), _names(new)) for new in ask.records
    ]
    added = await as_holder(board, _ADD_RECORDS, write_header, ask, to_json(rows))
    return Added(added=added, known=len(rows) - added)


async def pending_records(
    board: BoardStore, write_header: WriteHeader, ask: asks.PendingRecords, limits: Limits
) -> asks.PendingPage:
    reply = await as_holder(
        board,
        _PENDING_RECORDS,
        write_header,
        ask,
        stage=ask.stage,
        where=ask.where,
        failed=ask.failed,
        after=ask.after,
        bytes=PAGE_BYTES,
        most_stages=limits.list_items,
    )
    if "full" in reply:
        raise limits.exceeded("list_items", f'Run "{ask.run}" has no room for another stage')
    found = from_json(reply.pop("records", "[]"))
    return asks.PendingPage(items=list(map(decoding.record, found)), **reply)


async def save_record(
    board: BoardStore, write_header: WriteHeader, ask: asks.SaveRecord
) -> asks.SavedRecord:
    content = {"result": ask.result, "evidence": ask.evidence, "error": ask.error}
    reply = await as_holder(
        board,
        _SAVE_RECORD,
        write_header,
        ask,
        to_json(content),
        id=ask.id,
        stage=ask.stage,
        attempt=ask.attempt,
        outcome=ask.outcome,
        retry_micros=micros_of(ask.retry_after),
    )
    stage = decoding.stage_result(reply["passed"], content)
    return asks.SavedRecord(stage=stage, paused=reply["paused"])


async def ask_approval(
    board: BoardStore, write_header: WriteHeader, ask: asks.AskApproval
) -> asks.ApprovalAnswer:
    reply = await as_holder(
        board,
        _ASK_APPROVAL,
        write_header,
        ask,
        to_json(ask.details),
        name=ask.name,
        digest=digest(_canonical(ask.details), 24),
        timeout=micros_of(ask.timeout),
    )
    if "approval" in reply:
        return asks.ApprovalAnswer(decision=decoding.decision(reply["approval"]))
    return asks.ApprovalAnswer(**reply)


async def wait(
    board: BoardStore, write_header: WriteHeader, ask: asks.WaitSignal | asks.Sleep
) -> asks.WaitAnswer:
    if isinstance(ask, asks.Sleep):
        how = {"kind": "sleep", "turn": 1, "timeout": micros_of(ask.duration)}
    else:
        how = {"kind": "signal", "turn": ask.turn, "timeout": micros_of(ask.timeout)}
    reply = await as_holder(board, _WAIT, write_header, ask, name=ask.name, **how)
    return asks.WaitAnswer(**{**reply, "value": decoding.value(reply, "value")})


async def hand_off(board: BoardStore, write_header: WriteHeader, ask: asks.HandOff) -> str:
    handoff = {"fields": ask.fields, "records": ask.records, "evidence": ask.evidence}
    identity = digest(_canonical([ask.agent, handoff]), 16)
    signal = f"handoff {identity}"
    await as_holder(
        board,
        _HAND_OFF,
        write_header,
        ask,
        to_json({**handoff, "id": signal, "reply": signal}),
        agent=ask.agent,
        digest=identity,
        records=ask.records,
    )
    return signal
