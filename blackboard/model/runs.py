"""Runs: where one job stands. Its steps, checkpoints, records, ledger and approvals."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from blackboard.model.record import Frozen

RunState = Literal["running", "waiting", "open", "paused", "failed", "finished", "cancelled"]
ActionState = Literal["running", "succeeded", "failed", "unknown"]
ApprovalState = Literal["pending", "approved", "denied", "expired", "withdrawn"]


class RunSummary(Frozen):
    """A run, as anyone on the board sees it."""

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
    """Of its last checkpoint."""
    version: int = 0
    """Of its last checkpoint; 0 before the first."""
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
    name: str
    result: Any


class Revision(Frozen):
    """A committed decision that was changed on purpose."""

    decision: str
    was: Any
    reason: str


class Checkpoint(Frozen):
    """The facts from which a run can go on."""

    run: str
    version: int
    time: datetime
    seq: int
    """Where the board's log stood."""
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
    """The names of those that held when it was saved."""
    revisions: list[Revision] = Field(default_factory=list)
    """The decisions that this version changed."""


class StageResult(Frozen):
    """How a record came out of one stage: with an `outcome`, or with an `error`."""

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
    """The item as it was first added."""
    stages: dict[str, StageResult] = Field(default_factory=dict)


class Added(Frozen):
    added: int
    known: int
    """Items whose id or alias the run already had."""


class Attempt(Frozen):
    number: int
    state: ActionState
    source: str
    started: datetime
    deadline: datetime
    """When its time-out passes."""
    ended: datetime | None = None
    error: str | None = None
    status_code: int | str | None = None
    settled_by: str | None = None
    """`verify`, or the person who resolved it, if its own function did not tell."""
    late: bool = False
    """Its function told how it ended after it had been counted as unknown."""


class Action(Frozen):
    """One line of the ledger: an effect on the outside world."""

    run: str
    name: str
    key: str
    """The idempotency key. It is the same for every attempt."""
    state: ActionState
    to: str | None = None
    once_per: Literal["run", "board"] = "run"
    result: Any = None
    attempts: int
    error: str | None = None
    status_code: int | str | None = None
    retry_at: datetime | None = None
    duplicated: bool = False
    """Two attempts brought a receipt, so the effect may have happened twice."""
    amended: bool = False
    """A person said that it failed after it had succeeded. It is not sent again."""
    started: datetime
    updated: datetime
    history: list[Attempt]
    """Its attempts. Of the failed ones, the last 20 are kept."""


class Decision(Frozen):
    """The answer to an approval. It is true only if it was approved."""

    approved: bool
    value: Any = None
    by: str | None = None
    reason: str | None = None
    expired: bool = False

    def __bool__(self) -> bool:
        return self.approved


class Approval(Frozen):
    """A question that a run put to a person."""

    run: str
    name: str
    details: Any
    digest: str
    """A hash of the details. A decision holds for these details alone."""
    state: ApprovalState
    """`withdrawn`: the run has ended, or has asked again with other details."""
    source: str
    requested: datetime
    expires: datetime | None = None
    decided: datetime | None = None
    decision: Decision | None = None


class Suppression(Frozen):
    """A recipient to whom no action of any run may go."""

    id: str
    """The hash by which it is matched."""
    address: str | None
    """None once it was forgotten; the hash still matches."""
    reason: str | None
    by: str
    time: datetime


class RunsAttention(Frozen):
    """What waits for a person."""

    pending_approvals: int
    unknown_actions: int
