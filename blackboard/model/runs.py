"""Runs: the durable state of a job, with its steps, checkpoints, records, actions and approvals."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from blackboard.model.record import Frozen

RunState = Literal["running", "waiting", "open", "paused", "failed", "finished", "cancelled"]
ActionState = Literal["running", "succeeded", "failed", "unknown"]
ApprovalState = Literal["pending", "approved", "denied", "expired", "withdrawn"]


class RunSummary(Frozen):
    """A run's state and counts, which anyone on the board can read."""

    id: str
    state: RunState
    """`open`: nobody holds it, and it has not finished. A `failed` run can be entered again."""
    source: str
    """Who holds it, or held it last."""
    held: bool
    started: datetime
    updated: datetime
    task: str | None = None
    """The task that holds it, or held it last."""
    waiting_for: str | None = None
    stage: str | None = None
    """The stage of its last checkpoint."""
    version: int = 0
    """The version of its last checkpoint, or 0 before the first."""
    steps: int = 0
    records: int = 0
    actions: int = 0
    forked_from: str | None = None
    error: str | None = None
    """Why it failed, or was cancelled."""
    outcome: Any = None
    lessons: list[str] = Field(default_factory=list)
    steps_expired: bool = False


class Step(Frozen):
    """A finished step of a run, with its stored result."""

    name: str
    result: Any
    types: str | None = None
    """The types of the result's parts, from which its holder rebuilds it."""
    has_hidden: bool = False
    """The result has secret parts, which only `start_step` returns."""
    arguments: str | None = None
    """Hashes of its arguments."""
    erased: bool = False
    """`forget` has changed its result, so it cannot be replayed."""


class Revision(Frozen):
    """A committed decision that was changed on purpose."""

    decision: str
    was: Any
    reason: str


class Checkpoint(Frozen):
    """A saved state from which a run can resume."""

    run: str
    version: int
    time: datetime
    seq: int
    """The last `seq` of the board's log when it was saved."""
    memory_version: str
    """A hash that changes whenever a memory or a promoted finding of the board does."""
    stage: str | None = None
    goal: Any = None
    plan: Any = None
    state: Any = None
    decisions: dict[str, Any] = Field(default_factory=dict)
    constraints: Any = Field(default_factory=list)
    pending: Any = Field(default_factory=list)
    invariants: list[str] = Field(default_factory=list)
    """The names of the invariants that held when it was saved."""
    revisions: list[Revision] = Field(default_factory=list)
    """The decisions that this version changed."""


class StageResult(Frozen):
    """The result of one stage for one record: an `outcome`, or an `error`."""

    outcome: str | None = None
    result: Any = None
    evidence: list[Any] = Field(default_factory=list)
    error: str | None = None
    retry_at: datetime | None = None
    attempts: int
    time: datetime


class StoredRecord(Frozen):
    """One item of a run's work."""

    id: str
    aliases: list[str] = Field(default_factory=list)
    data: Any
    """The item as it was added."""
    stages: dict[str, StageResult] = Field(default_factory=dict)
    erased: bool = False
    """`forget` has changed its data, so it is due for no stage."""


class Added(Frozen):
    """The result of adding records to a run."""

    added: int
    known: int
    """How many items had an id or alias that the run already had."""
    updated: int = 0
    """How many of the known items corrected their record's data."""
    not_applied: list[str] = Field(default_factory=list)
    """The ids of the known items that differ from their record, which kept its data."""


class Attempt(Frozen):
    """One attempt to perform an action."""

    number: int
    state: ActionState
    source: str
    started: datetime
    deadline: datetime
    """When it times out."""
    ended: datetime | None = None
    error: str | None = None
    status_code: int | str | None = None
    settled_by: str | None = None
    """`verify`, or the person who resolved it, if its function did not report the outcome."""
    late: bool = False
    """Its function reported the outcome after the attempt had been marked unknown."""


class Action(Frozen):
    """An effect on the outside world, as recorded in a run's ledger."""

    run: str
    name: str
    key: str
    """The idempotency key. It is the same for every attempt."""
    state: ActionState
    to: str | None = None
    once_per: Literal["run", "board"] = "run"
    returns: str | None = None
    """The type that its function's result must have, if it declares one."""
    result: Any = None
    attempts: int
    error: str | None = None
    status_code: int | str | None = None
    retry_at: datetime | None = None
    duplicated: bool = False
    """Two attempts reported success, so the effect may have happened twice."""
    amended: bool = False
    """A person marked it as failed after it had succeeded. It is not attempted again."""
    started: datetime
    updated: datetime
    history: list[Attempt]
    """Its attempts. Only the last 20 failed ones are kept."""


class Decision(Frozen):
    """The answer to an approval request. It is truthy only if the request was approved."""

    approved: bool
    value: Any = None
    by: str | None = None
    reason: str | None = None
    expired: bool = False

    def __bool__(self) -> bool:
        return self.approved


class Approval(Frozen):
    """A run's request for a person's approval."""

    run: str
    name: str
    details: Any
    digest: str
    """A hash of the details. A decision applies only to these details."""
    state: ApprovalState
    """`withdrawn`: the run has ended, or its event has asked again with other details."""
    source: str
    requested: datetime
    expires: datetime | None = None
    decided: datetime | None = None
    decision: Decision | None = None


class Suppression(Frozen):
    """A recipient that no action of any run may be sent to."""

    id: str
    """The hash of the address, which is what recipients are matched against."""
    address: str | None
    """Null once the address has been erased. The hash still matches."""
    reason: str | None
    by: str
    time: datetime


class RunsAttention(Frozen):
    """How many approvals and actions are waiting for a person."""

    pending_approvals: int
    unknown_actions: int
    stopped_runs: int = 0
    """Paused, or waiting for an action's result."""
