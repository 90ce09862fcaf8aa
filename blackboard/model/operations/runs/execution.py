"""Operations of a run's holder.

Most can be sent twice by their nature, since each names what it stores, and keep no reply.
"""

from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool, StrictInt

from blackboard.model.fields import Duration, Items, Name, Seconds, Subject, Text, Value
from blackboard.model.operations.base import Input, Request, Write, operation
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission
from blackboard.model.runs import Action, Added, Checkpoint, Decision, StageResult, StoredRecord

Count = Annotated[StrictInt, Field(ge=1, le=2**40)]


class Delay(Frozen):
    """Ask again once the run's revision is past this one, or after `seconds`."""

    revision: int
    seconds: float | None = None


class Answer(Frozen):
    delay: Delay | None = None
    """Set if the run is paused, or what was asked for has not come yet."""


class Held(Input):
    run: Name
    lease: Name | None = None
    """The token that took the run. Without one, a finished run's results can be replayed."""


class Taken(Frozen):
    state: Literal["taken", "finished", "absent"]
    resumed: bool = False
    steps: int = 0
    last: Checkpoint | None = None
    memory_version: str = ""
    seq: int = 0
    """Where the board's log stands."""


@operation("take_run", Permission.WRITE)
class TakeRun(Write[Taken]):
    """Takes a run's lease, or raises `RunBusy`. Renew it as a lease of the kind `run`."""

    run: Name
    lease: Name
    """A random token of the caller's choice."""
    seconds: Duration = 30
    keep_checkpoints: Count | None = None
    keep_seconds: Duration | None = None
    create: StrictBool = True


@operation("release_run", Permission.WRITE)
class ReleaseRun(Write[None], Held):
    """Gives the run up. Actions that are still under way become unknown."""

    how: Literal["open", "waiting", "failed", "done"] = "open"
    """`done` ends it with its task; whoever takes it next opens it again."""
    error: Text | None = None


@operation("finish_run", Permission.WRITE)
class FinishRun(Write[None], Held):
    """Ends the run for good, and gives it up."""

    outcome: Value = None
    lessons: Items[Text] = Field(default_factory=list)


@operation("watch_run", Permission.READ, waits=True)
class WatchRun(Request[None]):
    """Returns when the run's revision is past this one, or after `wait`: a minute at most."""

    run: Name
    revision: StrictInt
    wait: Seconds


class StepAnswer(Answer):
    done: bool = False
    result: Any = None


@operation("start_step", Permission.WRITE, batched=True)
class StartStep(Write[StepAnswer], Held):
    """Gives the step's stored result, or leave to run it."""

    name: Name


@operation("save_step", Permission.WRITE, batched=True)
class SaveStep(Write[bool], Held):
    """Stores a step's result, unless it has one. Says whether another step may start now."""

    name: Name
    result: Value = None


class Facts(Input):
    stage: Name | None = None
    goal: Value = None
    plan: Value = None
    state: Value = None
    decisions: dict[Name, Value] = Field(default_factory=dict)
    constraints: Value = Field(default_factory=list)
    pending: Value = Field(default_factory=list)
    invariants: Items[Name] = Field(default_factory=list)


@operation("save_checkpoint", Permission.WRITE)
class SaveCheckpoint(Write[Checkpoint], Held, Facts):
    """Stores the next checkpoint, whole. Raises `DecisionChanged`."""

    version: Count
    revise: dict[Name, Text] = Field(default_factory=dict)
    """The committed decisions that it may change, each with the reason."""


class NewRecord(Input):
    id: Subject
    aliases: Items[Subject] = Field(default_factory=list)
    data: Value = None


@operation("add_records", Permission.WRITE)
class AddRecords(Write[Added], Held):
    """Adds the records that are new. One that is known gains the aliases."""

    records: Items[NewRecord]


class PendingPage(Answer):
    items: list[StoredRecord] = Field(default_factory=list)
    after: int | None = None
    """Where to go on; null at the end."""


@operation("pending_records", Permission.WRITE)
class PendingRecords(Write[PendingPage], Held):
    """Declares a stage, and gives the next records that are due for it."""

    stage: Name
    where: dict[Name, Items[Name]] = Field(default_factory=dict)
    failed: StrictBool = False
    """Also those that failed, whatever their retry time."""
    after: Annotated[StrictInt, Field(ge=0, le=2**40)] = 0


class SavedRecord(Frozen):
    stage: StageResult
    paused: bool


@operation("save_record", Permission.WRITE, batched=True)
class SaveRecord(Write[SavedRecord], Held):
    """Stores how a record came out of a stage: an outcome, or else an error."""

    id: Subject
    stage: Name
    attempt: Count = 1
    outcome: Name | None = None
    result: Value = None
    evidence: Items[Value] = Field(default_factory=list)
    error: Text | None = None
    retry_after: Seconds | None = None


class ActionAnswer(Answer):
    verdict: Literal["go", "succeeded", "failed", "unknown"] | None = None
    """`go`: the intent is stored, and the attempt may start. Else the action's state."""
    seconds: float | None = None
    """For `failed`: until it may be tried again."""
    made: int = 0
    """As it was given, or as it was before the caller's task was suspended."""
    action: Action | None = None


@operation("begin_action", Permission.WRITE, batched=True)
class BeginAction(Write[ActionAnswer], Held):
    """Stores the intent of an attempt, if one may start. Raises `Suppressed` and `AlreadyDone`."""

    name: Name
    attempt: Name
    """A random token, with which the attempt is ended."""
    to: Subject | None = None
    once_per: Literal["run", "board"] = "run"
    idempotent: StrictBool = False
    verifies: StrictBool = False
    """The caller can verify: it is told `unknown` only once every attempt's time-out is past."""
    attempts: Count = 1
    made: Annotated[StrictInt, Field(ge=0, le=2**40)] = 0
    """How many of its `attempts` the caller has made. With none left, it gets the state."""
    timeout: Duration = 60
    interval: Duration | None = None
    """The least time since the last attempt that had the same pace."""
    rate_key: Name | None = None
    """Names a pace that all runs share. By default it is the run's own, for this interval."""


@operation("end_action", Permission.WRITE, batched=True)
class EndAction(Write[Action]):
    """Stores how an attempt ended. It needs no lease, so a late receipt is recorded too."""

    run: Name
    name: Name
    attempt: Name
    state: Literal["succeeded", "failed", "unknown"]
    result: Value = None
    error: Text | None = None
    status_code: StrictInt | Name | None = None
    retry_after: Seconds | None = None


@operation("verify_action", Permission.WRITE)
class VerifyAction(Write[Action], Held):
    """Stores what the destination says of an unknown action. Null means it did not happen."""

    name: Name
    result: Value = None


class ApprovalAnswer(Answer):
    decision: Decision | None = None


@operation("ask_approval", Permission.WRITE)
class AskApproval(Write[ApprovalAnswer], Held):
    """Gives the decision on these details, or asks for one."""

    name: Name
    details: Value = None
    timeout: Seconds | None = None


class WaitAnswer(Answer):
    expired: bool = False
    value: Any = None


@operation("wait_signal", Permission.WRITE)
class WaitSignal(Write[WaitAnswer], Held):
    """Gives the signal that the run's `turn`-th wait for this name took, or takes the next."""

    name: Name
    turn: Count = 1
    timeout: Seconds | None = None


@operation("sleep", Permission.WRITE)
class Sleep(Write[WaitAnswer], Held):
    """Ends `duration` after it was first asked for."""

    name: Name
    duration: Seconds


@operation("hand_off", Permission.WRITE)
class HandOff(Write[str], Held):
    """Sends an agent a `run.handoff` event, once. Gives the name of the signal that answers it."""

    agent: Name
    fields: dict[Name, Value] = Field(default_factory=dict)
    records: Items[Subject] = Field(default_factory=list)
    evidence: Items[Value] = Field(default_factory=list)
