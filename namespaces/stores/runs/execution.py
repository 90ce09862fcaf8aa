"""Executing a run: steps, checkpoints, records and waits."""

import json
from typing import Any

from pydantic_core import from_json, to_json

from blackboard.model.errors import DecisionChanged, WrongState
from blackboard.model.limits import Limits
from blackboard.model.operations.runs import execution as ops
from blackboard.model.runs import Added, Checkpoint, Revision
from blackboard.model.values import digest
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.redis.keys import padded
from namespaces.redis.scripts import Script
from namespaces.stores.runs import decoding, items
from namespaces.stores.runs.leases import as_holder, canonical, optional_micros
from namespaces.stores.runs.suppressions import address_hash
from namespaces.stores.writes import WriteHeader

_START_STEP = Script("runs/start_step")
_SAVE_STEP = Script("runs/save_step")
_SAVE_CHECKPOINT = Script("runs/save_checkpoint")
_ADD_RECORDS = Script("runs/add_records")
_PENDING_RECORDS = Script("runs/pending_records")
_SAVE_RECORD = Script("runs/save_record")
_ASK_APPROVAL = Script("runs/ask_approval")
_WAIT = Script("runs/wait")


def _check_step_limit(reply: dict[str, Any], run: str, limits: Limits) -> None:
    if "full" in reply:
        raise limits.exceeded("run_steps", f'Run "{run}" has no room for another step')


async def start_step(
    board: BoardStore, header: WriteHeader, request: ops.StartStep, limits: Limits
) -> ops.StepAnswer:
    reply = await as_holder(
        board, _START_STEP, header, request, name=request.name, max_steps=limits.run_steps
    )
    _check_step_limit(reply, request.run, limits)
    if "stored" in reply:
        _version, step = from_json(reply["stored"])
        if step.get("erased"):
            raise WrongState(
                f'The result of step "{request.name}" of run "{request.run}" was erased by forget, '
                "so the run cannot replay it. Skip the step, or give it a new name to do it again."
            )
        return ops.StepAnswer.model_validate({**step, "done": True})
    return ops.StepAnswer(**reply)


async def save_step(
    board: BoardStore, header: WriteHeader, request: ops.SaveStep, limits: Limits
) -> bool:
    fields = {"name": request.name, "result": request.result, "arguments": request.arguments}
    hidden = {} if request.hidden is None else {"hidden": request.hidden}
    step = to_json({**fields, "types": request.types, **hidden})
    reply = await as_holder(
        board, _SAVE_STEP, header, request, step, name=request.name, max_steps=limits.run_steps
    )
    _check_step_limit(reply, request.run, limits)
    return bool(reply.get("clear"))


def _revisions(request: ops.SaveCheckpoint, committed: dict[str, Any]) -> list[Revision]:
    revisions = []
    for name, was in committed.items():
        if name in request.decisions and canonical(request.decisions[name]) == canonical(was):
            continue
        if name not in request.revise:
            raise DecisionChanged(
                f'Run "{request.run}" has committed the decision "{name}" as '
                f"{json.dumps(was):.200}. Keep it, or change it on purpose with "
                f'revise={{"{name}": "the reason"}}.',
                decision=name,
            )
        revisions.append(Revision(decision=name, was=was, reason=request.revise[name]))
    return revisions


async def save_checkpoint(
    board: BoardStore,
    header: WriteHeader,
    request: ops.SaveCheckpoint,
    limits: Limits,
    max_checkpoints: int,
) -> Checkpoint:
    """Checks decisions against the previous checkpoint; the script checks that it is the last."""
    facts = {name: getattr(request, name) for name in ops.CheckpointFields.model_fields}
    content = to_json(facts)
    if len(content) > limits.value_bytes:
        raise limits.exceeded("value_bytes", f"The checkpoint takes {len(content):,} bytes as JSON")
    before = await items.item(board, f"{items.name_key(request.run)}c{padded(request.version - 1)}")
    facts["revisions"] = _revisions(request, before[-1].get("decisions", {}) if before else {})
    reply = await as_holder(
        board,
        _SAVE_CHECKPOINT,
        header,
        request,
        to_json({name: fact for name, fact in facts.items() if fact is not None}),
        version=request.version,
        stage=request.stage,
        digest=digest(content, 16),
        max_checkpoints=max_checkpoints,
    )
    return decoding.checkpoint(request.run, from_json(reply["stored"]))


def _record_row(new: ops.NewRecord) -> dict[str, Any]:
    names = dict.fromkeys([new.id, *new.aliases])
    return {
        "record": to_json({"id": new.id, "data": new.data}).decode(),
        "id_bytes": len(to_json({"id": new.id})) - 1,
        "may_correct": new.may_correct,
        "names": [{"name": name, "hash": len(names) > 1 and address_hash(name)} for name in names],
    }


async def add_records(board: BoardStore, header: WriteHeader, request: ops.AddRecords) -> Added:
    rows = [_record_row(new) for new in request.records]
    outcomes = await as_holder(board, _ADD_RECORDS, header, request, to_json(rows))
    by_record = zip(request.records, outcomes, strict=True)
    return Added(
        added=outcomes.count("a"),
        known=len(rows) - outcomes.count("a"),
        updated=outcomes.count("u"),
        not_applied=[new.id for new, outcome in by_record if outcome == "n"],
    )


async def pending_records(
    board: BoardStore, header: WriteHeader, request: ops.PendingRecords, limits: Limits
) -> ops.PendingPage:
    reply = await as_holder(
        board,
        _PENDING_RECORDS,
        header,
        request,
        stage=request.stage,
        where=request.where,
        failed=request.failed,
        after=request.after,
        max_bytes=PAGE_BYTES,
        max_stages=limits.list_items,
    )
    if "full" in reply:
        raise limits.exceeded("list_items", f'Run "{request.run}" has no room for another stage')
    found = from_json(reply.pop("records", "[]"))
    return ops.PendingPage(items=list(map(decoding.record, found)), **reply)


async def save_record(
    board: BoardStore, header: WriteHeader, request: ops.SaveRecord
) -> ops.SavedRecord:
    content = {"result": request.result, "evidence": request.evidence, "error": request.error}
    reply = await as_holder(
        board,
        _SAVE_RECORD,
        header,
        request,
        to_json(content),
        id=request.id,
        stage=request.stage,
        attempt=request.attempt,
        outcome=request.outcome,
        retry_micros=optional_micros(request.retry_after),
    )
    stage = decoding.stage_result(reply["result"], content)
    return ops.SavedRecord(stage=stage, paused=reply["paused"])


async def ask_approval(
    board: BoardStore, header: WriteHeader, request: ops.AskApproval
) -> ops.ApprovalAnswer:
    reply = await as_holder(
        board,
        _ASK_APPROVAL,
        header,
        request,
        to_json(request.details),
        name=request.name,
        digest=digest(canonical(request.details), 24),
        timeout=optional_micros(request.timeout),
    )
    if "approval" in reply:
        return ops.ApprovalAnswer(decision=decoding.decision(reply["approval"]))
    return ops.ApprovalAnswer(**reply)


async def wait(
    board: BoardStore, header: WriteHeader, request: ops.WaitSignal | ops.Sleep
) -> ops.WaitAnswer:
    kind, seconds = (
        ("sleep", request.duration)
        if isinstance(request, ops.Sleep)
        else ("signal", request.timeout)
    )
    reply = await as_holder(
        board,
        _WAIT,
        header,
        request,
        name=request.name,
        kind=kind,
        turn=request.turn,
        branch=request.branch,
        branch_turn=request.branch_turn or request.turn,
        timeout=optional_micros(seconds),
    )
    return ops.WaitAnswer(**{**reply, "value": decoding.value(reply, "value")})
