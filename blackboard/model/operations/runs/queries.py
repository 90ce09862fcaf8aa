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


@operation("suppressions", Permission.READ)
class ListSuppressions(Listing[Suppression]):
    """The suppression list, in no particular order."""
