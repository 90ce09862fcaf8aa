"""Operations that take, release, finish, watch and hand off a run."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool, StrictInt

from blackboard.model.credentials import ErrorText
from blackboard.model.fields import (
    Duration,
    Items,
    Name,
    ReplayedValue,
    Seconds,
    Subject,
    Text,
    Value,
)
from blackboard.model.operations.base import Input, Request, Write, operation
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission
from blackboard.model.runs import Checkpoint

Count = Annotated[StrictInt, Field(ge=1, le=2**40)]


class LeasedRunFields(Input):
    run: Name
    lease: Name | None = None
    """The lease token that took the run. Without one, a finished run can be replayed."""


class Taken(Frozen):
    """The state of a run when the caller tried to take it."""

    state: Literal["taken", "finished", "absent"]
    resumed: bool = False
    steps: int = 0
    last: Checkpoint | None = None
    memory_version: str = ""
    seq: int = 0
    """The last `seq` of the board's log."""


@operation("take_run", Permission.WRITE)
class TakeRun(Write[Taken]):
    """Acquires a run's lease, to renew as the kind `run`. Raises `RunBusy` and `Forbidden`."""

    run: Name
    lease: Name
    """A random token that the caller chooses."""
    seconds: Duration = 30
    keep_checkpoints: Count | None = None
    keep_seconds: Duration | None = None
    create: StrictBool = True
    by_trigger: StrictBool = True
    """With `in_task`: the task's trigger names the run, which may then be another agent's."""


@operation("release_run", Permission.WRITE)
class ReleaseRun(Write[None], LeasedRunFields):
    """Releases the run's lease. Actions that are still in progress become unknown."""

    how: Literal["open", "waiting", "failed", "done"] = "open"
    """`done` ends the run together with its task. The next caller to take it reopens it."""
    error: ErrorText | None = None


@operation("finish_run", Permission.WRITE)
class FinishRun(Write[None], LeasedRunFields):
    """Ends the run permanently, and releases its lease."""

    outcome: Value = None
    lessons: Items[Text] = Field(default_factory=list)


@operation("watch_run", Permission.READ, waits=True)
class WatchRun(Request[None]):
    """Waits until the run's revision has changed, or for `wait`, which is capped at a minute."""

    run: Name
    revision: StrictInt
    wait: Seconds


@operation("hand_off", Permission.WRITE)
class HandOff(Write[str], LeasedRunFields):
    """Sends an agent a `run.handoff` event, once. Returns the name of the reply's signal."""

    agent: Name
    fields: dict[Name, ReplayedValue] = Field(default_factory=dict)
    records: Items[Subject] = Field(default_factory=list)
    evidence: Items[Value] = Field(default_factory=list)
