"""Converts a run's stored items to public records."""

from datetime import datetime
from typing import Any

from pydantic_core import from_json

from blackboard.model.record import from_micros
from blackboard.model.runs import (
    Action,
    Approval,
    Attempt,
    Checkpoint,
    Decision,
    RunState,
    RunSummary,
    StageResult,
    Step,
    StoredRecord,
    Suppression,
)
from blackboard.model.values import digest

Stored = dict[str, Any]


def _times(stored: Stored, *names: str) -> dict[str, datetime]:
    return {name: from_micros(int(stored[name])) for name in names if name in stored}


def value(stored: Stored, name: str) -> Any:
    return from_json(stored.get(name, "null"))


def run_state(header: Stored) -> RunState:
    if header.get("paused"):
        return "paused"
    if header["state"] != "open":
        state: RunState = header["state"]
        return state
    if header.get("waiting_for") or (header["waiters"] and not header.get("held")):
        return "waiting"
    return "running" if header.get("held") else "open"


def summary(header: Stored, outcome: Stored | None) -> RunSummary:
    return RunSummary.model_validate(
        {
            **header,
            **(outcome or {}),
            **_times(header, "started", "updated"),
            "state": run_state(header),
            "held": header.get("held", False),
            "task": f"task-{header['task']}" if "task" in header else None,
        }
    )


def memory_version(known: int) -> str:
    """`known` is the seq of the last change to a memory or a promoted finding."""
    return digest(b"memory %d" % known, 16)


def checkpoint(run: str, stored: list[Any]) -> Checkpoint:
    version, time, seq, known, _, facts = stored
    return Checkpoint(
        run=run,
        version=version,
        time=from_micros(time),
        seq=seq,
        memory_version=memory_version(known),
        **facts,
    )


def step(stored: Stored) -> Step:
    return Step.model_validate({**stored, "has_hidden": stored.get("hidden") is not None})


def stage_result(result: Stored, content: Stored) -> StageResult:
    return StageResult.model_validate({**result, **content, **_times(result, "time", "retry_at")})


def record(stored: list[Any]) -> StoredRecord:
    added, aliases, results, contents = stored
    in_order = sorted(results, key=lambda stage: int(results[stage]["time"]))
    return StoredRecord(
        id=added["id"],
        data=added["data"],
        erased=added.get("erased", False),
        aliases=sorted(aliases.keys() - {added["id"]}),
        stages={stage: stage_result(results[stage], contents[stage]) for stage in in_order},
    )


def action(stored: Stored) -> Action:
    history = [
        Attempt.model_validate(
            {
                **attempt,
                **_times(attempt, "started", "deadline", "ended"),
                "status_code": value(attempt, "status_code"),
            }
        )
        for attempt in stored["history"]
    ]
    last = history[-1] if stored["state"] != "succeeded" else None
    return Action.model_validate(
        {
            **stored,
            **_times(stored, "started", "updated", "retry_at"),
            "once_per": "board" if "mark" in stored else "run",
            "result": value(stored, "result"),
            "error": stored.get("amended") or (last and last.error),
            "status_code": last and last.status_code,
            "amended": "amended" in stored,
            "history": history,
        }
    )


def decision(stored: Stored) -> Decision | None:
    if stored["state"] in ("pending", "withdrawn"):
        return None
    return Decision(
        approved=stored["state"] == "approved",
        value=value(stored, "value"),
        by=stored.get("by"),
        reason=stored.get("reason"),
        expired=stored["state"] == "expired",
    )


def approval(stored: Stored) -> Approval:
    return Approval.model_validate(
        {
            **stored,
            **_times(stored, "requested", "expires", "decided"),
            "details": value(stored, "details"),
            "decision": decision(stored),
        }
    )


def suppression(stored: Stored) -> Suppression:
    return Suppression.model_validate(
        {"address": None, "reason": None, **stored, **_times(stored, "time")}
    )
