"""Operations on runs that need no lease: reading them, and what people do to them."""

from pydantic import Field, StrictBool, StrictInt

from blackboard.model.fields import Name, Subject, Text, Value
from blackboard.model.operations.table import Listing, Request, Write, operation
from blackboard.model.reports import Report
from blackboard.model.rights import Permission
from blackboard.model.runs import (
    Action,
    ActionState,
    Approval,
    ApprovalState,
    Checkpoint,
    RunsAttention,
    RunState,
    RunSummary,
    Step,
    StoredRecord,
    Suppression,
)


@operation("runs", Permission.READ)
class ListRuns(Listing[RunSummary]):
    """Runs, newest first."""

    state: RunState | None = None
    id: Name | None = None
    """A pattern."""


@operation("run_summary", Permission.READ)
class ReadRun(Request[RunSummary]):
    """Where one run stands."""

    run: Name


@operation("runs_attention", Permission.READ)
class CountAttention(Request[RunsAttention]):
    """How many approvals are pending and how many actions are unknown. It is cheap."""


@operation("report", Permission.READ)
class ReadReport(Request[Report]):
    """A run's counts, from its records and its ledger."""

    run: Name


@operation("steps", Permission.READ)
class ListSteps(Listing[Step]):
    """A run's finished steps, in no particular order."""

    run: Name


@operation("checkpoints", Permission.READ)
class ListCheckpoints(Listing[Checkpoint]):
    """The checkpoints that a run has kept, oldest first."""

    run: Name
    newest_first: StrictBool = False


@operation("records", Permission.READ)
class ListRecords(Listing[StoredRecord]):
    """A run's records, in the order in which they were added."""

    run: Name


@operation("actions", Permission.READ)
class ListActions(Listing[Action]):
    """The ledger of one run, oldest first, or of all runs, grouped by state and run."""

    run: Name | None = None
    state: ActionState | None = None


@operation("approvals", Permission.READ)
class ListApprovals(Listing[Approval]):
    """Approvals, grouped by state and run."""

    run: Name | None = None
    state: ApprovalState | None = "pending"
    """Null for every state."""


@operation("decide", Permission.OPERATE)
class Decide(Write[Approval]):
    """Answers a pending approval. Whoever asked for it may not, unless an admin."""

    run: Name
    name: Name
    approved: StrictBool
    reason: Text | None = None
    value: Value = None
    digest: Name | None = None
    """The approval's `digest` as the person saw it. If the details have changed, it is refused."""


@operation("resolve_action", Permission.OPERATE)
class ResolveAction(Write[Action]):
    """Says how an unknown action ended, or amends a success that later failed."""

    run: Name
    name: Name
    succeeded: StrictBool
    result: Value = None
    reason: Text | None = None


@operation("signal", Permission.WRITE)
class SendSignal(Write[None]):
    """Gives a run a value. It is kept until the run waits for it, even if it has not started."""

    run: Name
    name: Name
    value: Value = None


@operation("pause", Permission.OPERATE)
class PauseRun(Write[RunSummary]):
    """Holds a run before its next step, action or record."""

    run: Name


@operation("resume", Permission.OPERATE)
class ResumeRun(Write[RunSummary]):
    """Lets a paused run go on."""

    run: Name


@operation("cancel", Permission.OPERATE)
class CancelRun(Write[RunSummary]):
    """Ends a run for good. Its holder's next call raises `RunCancelled`."""

    run: Name
    reason: Text | None = None


@operation("fork", Permission.OPERATE)
class ForkRun(Write[RunSummary]):
    """Makes a new run from a checkpoint. It has the work done before it, and the whole ledger."""

    run: Name
    version: StrictInt = Field(ge=1, le=2**40)
    new_id: Name


@operation("delete_run", Permission.OPERATE)
class DeleteRun(Write[None]):
    """Erases a finished or cancelled run. Suppressions and `once_per` marks stay."""

    run: Name


@operation("suppress", Permission.WRITE, batched=True)
class Suppress(Write[Suppression]):
    """Refuses every later action to this address, or to anyone at this domain."""

    address: Subject
    reason: Text | None = None


@operation("unsuppress", Permission.OPERATE)
class Unsuppress(Write[None]):
    """Takes an address off the suppression list."""

    address: Subject


@operation("suppressions", Permission.READ)
class ListSuppressions(Listing[Suppression]):
    """The suppression list, in no particular order."""
