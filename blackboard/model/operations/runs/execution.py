"""Operations that the process executing a run calls.

Most are idempotent by nature, because each names what it stores, so no reply is kept for a resend.
"""

from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StrictBool, StrictInt

from blackboard.model.credentials import ErrorText
from blackboard.model.fields import (
    Duration,
    Items,
    Name,
    ReplayedValue,
    Seconds,
    Subject,
    Text,
    Time,
    Value,
)
from blackboard.model.operations.base import Input, Write, operation
from blackboard.model.operations.runs.leases import Count, LeasedRunFields
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission
from blackboard.model.runs import Action, Added, Checkpoint, Decision, StageResult, StoredRecord


def _zero_if_past(duration: Any) -> Any:
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    return 0 if isinstance(seconds, int | float) and seconds < 0 else duration


TimeLeft = Annotated[Seconds, BeforeValidator(_zero_if_past)]
"""Negative counts as zero, since a replay may compute the time left after it has run out."""


class Delay(Frozen):
    """Tells the caller to retry once the run's revision has changed, or after `seconds`."""

    revision: int
    seconds: float | None = None


class DelayableResult(Frozen):
    delay: Delay | None = None
    """Set if the run is paused, or if what the caller is waiting for has not happened yet."""


class ResultFields(Input):
    result: Value = None
    types: Text | None = None
    """The types of the result's parts, in a form that the caller chooses. `forget` skips it."""
    hidden: Value = None
    """The result's secret parts. Only a caller that may enter the run gets them back."""


class StoredTypes(DelayableResult):
    """What was stored beside a result."""

    types: str | None = None
    hidden: Any = None


class StepAnswer(StoredTypes):
    """If `done`, the step's stored result. Otherwise the caller may run it, unless delayed."""

    done: bool = False
    result: Any = None
    arguments: str | None = None
    """The hashes that it was saved with. The caller must not replay it for other arguments."""


@operation("start_step", Permission.WRITE, batched=True)
class StartStep(Write[StepAnswer], LeasedRunFields):
    """Returns the step's stored result, or permission to run it."""

    name: Name


@operation("save_step", Permission.WRITE, batched=True)
class SaveStep(Write[bool], ResultFields, LeasedRunFields):
    """Stores a step's result, unless it has one. Returns whether another step may start now."""

    name: Name
    arguments: Text | None = None
    """Hashes of its arguments, in a form that the caller chooses."""


class CheckpointFields(Input):
    stage: Name | None = None
    goal: Value = None
    plan: Value = None
    state: ReplayedValue = None
    decisions: dict[Name, Value] = Field(default_factory=dict)
    constraints: Value = Field(default_factory=list)
    pending: Value = Field(default_factory=list)
    invariants: Items[Name] = Field(default_factory=list)


@operation("save_checkpoint", Permission.WRITE)
class SaveCheckpoint(Write[Checkpoint], LeasedRunFields, CheckpointFields):
    """Stores the next checkpoint in full. Raises `DecisionChanged`."""

    version: Count
    revise: dict[Name, Text] = Field(default_factory=dict)
    """The committed decisions that it may change, each with the reason."""


class NewRecord(Input):
    """An item to add to a run. Its aliases are other ids of the same item."""

    id: Subject
    aliases: Items[Subject] = Field(default_factory=list)
    data: ReplayedValue = None
    may_correct: StrictBool = True
    """Its data may replace that of a record with its id which has passed no stage."""


@operation("add_records", Permission.WRITE)
class AddRecords(Write[Added], LeasedRunFields):
    """Adds the records that are new. A record that the run already has gains the aliases."""

    records: Items[NewRecord]


class PendingPage(DelayableResult):
    """One page of the records that are due for a stage."""

    items: list[StoredRecord] = Field(default_factory=list)
    after: int | None = None
    """Pass it as `after` to get the next page. Null on the last page."""


@operation("pending_records", Permission.WRITE)
class PendingRecords(Write[PendingPage], LeasedRunFields):
    """Declares a stage, and returns the next records that are due for it."""

    stage: Name
    where: dict[Name, Items[Name]] = Field(default_factory=dict)
    failed: StrictBool = False
    """Also return those that failed, whatever their retry time."""
    after: Annotated[StrictInt, Field(ge=0, le=2**40)] = 0


class SavedRecord(Frozen):
    """The stored result of the stage, and whether the run is paused."""

    stage: StageResult
    paused: bool


@operation("save_record", Permission.WRITE, batched=True)
class SaveRecord(Write[SavedRecord], LeasedRunFields):
    """Stores a record's result for a stage: either an outcome or an error."""

    id: Subject
    stage: Name
    attempt: Count = 1
    outcome: Name | None = None
    result: ReplayedValue = None
    evidence: Items[Value] = Field(default_factory=list)
    error: ErrorText | None = None
    retry_after: Seconds | None = None


class ActionAnswer(StoredTypes):
    """Whether an attempt may start, or how the action has ended."""

    verdict: Literal["go", "succeeded", "failed", "unknown", "differs", "blocked"] | None = None
    """`go`: the intent is stored and the attempt may start. `differs`: the action has other
    `arguments`. `blocked`: `action` is an unknown one that this holder has not called, so no new
    one starts. Else, the action's state."""
    arguments: str | None = None
    """For `differs`: the stored hashes. If they mean the same, send the request with them."""
    seconds: float | None = None
    """For `failed`: how long until it may be retried."""
    made: int = 0
    """The request's `made`, or its value from before the caller's task was suspended."""
    action: Action | None = None


@operation("begin_action", Permission.WRITE, batched=True)
class BeginAction(Write[ActionAnswer], LeasedRunFields):
    """Stores the intent of an attempt, if one may start. Raises `Suppressed` and `AlreadyDone`."""

    name: Name
    attempt: Name
    """A random token that identifies the attempt in `end_action`."""
    to: Subject | None = None
    returns: Name | None = None
    """The type of its result, for a person who has to resolve it."""
    once_per: Literal["run", "board"] | None = None
    """Without it, an action that another event's task has begun raises `ReplayMismatch`."""
    arguments: Text | None = None
    """Hashes of its arguments, in a form that the caller chooses."""
    was: Name | None = None
    """The name that the action had before."""
    idempotent: StrictBool = False
    verifies: StrictBool = False
    """The caller can verify the action. It gets `unknown` only once every attempt has timed out."""
    attempts: Count = 1
    made: Annotated[StrictInt, Field(ge=0, le=2**40)] = 0
    """How many of its `attempts` the caller has made. With none left, it gets the final state."""
    timeout: Duration = 60
    interval: Duration | None = None
    """The minimum time since the last attempt under the same rate limit."""
    rate_key: Name | None = None
    """Names a rate limit that all runs share. By default, each run has one for each interval."""


@operation("end_action", Permission.WRITE, batched=True)
class EndAction(Write[Action], ResultFields):
    """Stores how an attempt ended. It needs no lease, so a late result is recorded too."""

    run: Name
    name: Name
    attempt: Name
    state: Literal["succeeded", "failed", "unknown"]
    error: ErrorText | None = None
    status_code: StrictInt | Name | None = None
    retry_after: Seconds | None = None


@operation("verify_action", Permission.WRITE)
class VerifyAction(Write[Action], ResultFields, LeasedRunFields):
    """Stores the result of verifying an unknown action. Null means that it did not happen."""

    name: Name


@operation("await_resolution", Permission.WRITE)
class AwaitResolution(Write[bool]):
    """Wakes the caller's task once an action has changed. Returns whether the task should wait."""

    run: Name
    name: Name
    updated: Time
    """The action's `updated`, as the caller saw it."""
    expected: Text | None = None
    """The type of result that is needed, if the action has succeeded without one."""
    may_retry: StrictBool = False
    """A retry can tell the outcome, so the task waits only in place of its last failure."""


class ApprovalAnswer(DelayableResult):
    """The decision on an approval request, once there is one."""

    decision: Decision | None = None


@operation("ask_approval", Permission.WRITE)
class AskApproval(Write[ApprovalAnswer], LeasedRunFields):
    """Returns the decision on these details, or requests one."""

    name: Name
    details: Value = None
    timeout: TimeLeft | None = None


class WaitAnswer(DelayableResult):
    """The result of a wait: the signal's value, or that the time has run out."""

    expired: bool = False
    value: Any = None
    failure: Literal["dead", "discarded", "replaced", "unmatched", "forked"] | None = None
    """For the reply to a handoff: why none will come."""


class TurnFields(LeasedRunFields):
    name: Name
    turn: Count = 1
    """Counts the calls with this name, from 1. Each event's task counts for itself."""
    branch: Name | None = None
    """Identifies one of the caller's concurrent branches."""
    branch_turn: Count | None = None
    """Counts that branch's calls with this name. By default, `turn`."""


@operation("wait_signal", Permission.WRITE)
class WaitSignal(Write[WaitAnswer], TurnFields):
    """Returns the signal that this turn got, or takes the next."""

    timeout: TimeLeft | None = None


@operation("sleep", Permission.WRITE)
class Sleep(Write[WaitAnswer], TurnFields):
    """Sleeps until `duration` after the first call for this turn."""

    duration: TimeLeft
