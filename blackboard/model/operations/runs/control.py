"""Operations with which people and other agents change a run. They need no lease."""

from pydantic import Field, StrictBool, StrictInt

from blackboard.model.fields import Name, ReplayedValue, Seconds, Subject, Text, Time, Value
from blackboard.model.operations.base import Write, operation
from blackboard.model.rights import Permission
from blackboard.model.runs import Action, Approval, RunState, RunSummary, Suppression


@operation("decide", Permission.OPERATE)
class Decide(Write[Approval]):
    """Approves or denies a pending approval. Only an admin may decide on their own request."""

    run: Name
    name: Name
    approved: StrictBool
    reason: Text | None = None
    value: Value = None
    digest: Name | None = None
    """The approval's `digest` as the person saw it. The call fails if the details have changed."""


@operation("resolve_action", Permission.OPERATE)
class ResolveAction(Write[Action]):
    """Records how an unknown action ended, or marks a succeeded one as failed."""

    run: Name
    name: Name
    succeeded: StrictBool
    result: Value = None
    reason: Text | None = None
    if_updated: Time | None = None
    """Fails unless this is still the action's `updated`."""


@operation("signal", Permission.WRITE)
class SendSignal(Write[None]):
    """Sends a value to a run, even one that has not started. It is kept until the run waits."""

    run: Name
    name: Name
    value: ReplayedValue = None


@operation("pause", Permission.OPERATE)
class PauseRun(Write[RunSummary]):
    """Pauses a run before its next step, action or record."""

    run: Name
    if_state: RunState | None = None
    """Fails unless the run is still in this state. `running`, `waiting` and `open` count as one."""


@operation("resume", Permission.OPERATE)
class ResumeRun(Write[RunSummary]):
    """Resumes a paused run."""

    run: Name
    if_state: RunState | None = None
    """Fails unless the run is still in this state. `running`, `waiting` and `open` count as one."""


@operation("cancel", Permission.OPERATE)
class CancelRun(Write[RunSummary]):
    """Ends a run permanently. Its holder's next call raises `RunCancelled`."""

    run: Name
    reason: Text | None = None
    if_state: RunState | None = None
    """Fails unless the run is still in this state. `running`, `waiting` and `open` count as one."""


@operation("fork", Permission.OPERATE)
class ForkRun(Write[RunSummary]):
    """Creates a run from a checkpoint, with the work done up to then and the whole ledger."""

    run: Name
    version: StrictInt = Field(ge=1, le=2**40)
    new_id: Name


@operation("delete_run", Permission.OPERATE)
class DeleteRun(Write[None]):
    """Erases a finished or cancelled run. Suppressions and `once_per` dedup keys are kept."""

    run: Name


@operation("delete_runs", Permission.OPERATE, waits=True)
class DeleteRuns(Write[int]):
    """Deletes the runs that ended some time ago, and returns their number.

    The id of one that had actions, or was cancelled, cannot be entered again.
    """

    older_than: Seconds
    dry_run: StrictBool = False
    """Only count them."""


@operation("suppress", Permission.WRITE, batched=True)
class Suppress(Write[Suppression]):
    """Blocks every later action to this address, or to anyone at this domain."""

    address: Subject
    reason: Text | None = None


@operation("unsuppress", Permission.OPERATE)
class Unsuppress(Write[None]):
    """Removes an address from the suppression list."""

    address: Subject
