"""Operations that read runs. They need no lease."""

from pydantic import StrictBool

from blackboard.model.fields import Name
from blackboard.model.operations.base import Listing, Request, operation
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
    """Lists runs, newest first."""

    state: RunState | None = None
    id: Name | None = None
    """A pattern."""


@operation("stopped_runs", Permission.READ)
class ListStoppedRuns(Listing[RunSummary]):
    """Lists up to 1,000 runs that are paused or wait for an action's result, longest first."""


@operation("run_summary", Permission.READ)
class ReadRun(Request[RunSummary]):
    """Returns a run's state and counts."""

    run: Name


@operation("runs_attention", Permission.READ)
class CountAttention(Request[RunsAttention]):
    """Counts pending approvals and unknown actions, in private runs too. It is cheap to poll."""


@operation("report", Permission.READ)
class ReadReport(Request[Report]):
    """Returns a run's counts, computed from its records and its ledger."""

    run: Name


@operation("steps", Permission.READ)
class ListSteps(Listing[Step]):
    """Lists a run's finished steps, in no particular order."""

    run: Name


@operation("checkpoints", Permission.READ)
class ListCheckpoints(Listing[Checkpoint]):
    """Lists the checkpoints that a run has kept, oldest first."""

    run: Name
    newest_first: StrictBool = False


@operation("records", Permission.READ)
class ListRecords(Listing[StoredRecord]):
    """Lists a run's records, in the order in which they were added."""

    run: Name


@operation("actions", Permission.READ)
class ListActions(Listing[Action]):
    """Lists the actions of one run, oldest first, or of all runs, grouped by state and run."""

    run: Name | None = None
    state: ActionState | None = None


@operation("approvals", Permission.READ)
class ListApprovals(Listing[Approval]):
    """Lists approvals, grouped by state and run."""

    run: Name | None = None
    state: ApprovalState | None = "pending"
    """Null lists every state."""


@operation("suppressions", Permission.READ)
class ListSuppressions(Listing[Suppression]):
    """Lists the suppressed recipients, in no particular order."""
