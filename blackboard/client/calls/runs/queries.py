"""Calls that read runs. They need no lease."""

from collections.abc import AsyncIterator

from blackboard.client.handles import Calls
from blackboard.model.operations.runs import queries
from blackboard.model.reports import Report
from blackboard.model.runs import (
    Action,
    ActionState,
    Approval,
    ApprovalState,
    Checkpoint,
    RunState,
    RunSummary,
    StoredRecord,
    Suppression,
)


class RunQueryCalls(Calls):
    def runs(
        self, state: RunState | None = None, *, id: str | None = None
    ) -> AsyncIterator[RunSummary]:
        """Lists runs.

        Args:
            state: Only runs in this state.
            id: Only ids that match this pattern.

        Yields:
            A summary of each run, newest first.
        """
        return self._list(queries.ListRuns.of(state=state, id=id))

    async def run_summary(self, run: str) -> RunSummary:
        """Reads one run's status.

        Args:
            run: The run's id.

        Returns:
            The run's summary.

        Raises:
            NotFound: If there is no such run.
        """
        return await self._call(queries.ReadRun.of(run=run))

    async def report(self, run: str) -> Report:
        """Counts a run's records and actions.

        Args:
            run: The run's id.

        Returns:
            The counts, in total and by stage.

        Raises:
            NotFound: If there is no such run.
        """
        return await self._call(queries.ReadReport.of(run=run))

    def records(self, run: str) -> AsyncIterator[StoredRecord]:
        """Lists a run's records.

        Args:
            run: The run's id.

        Yields:
            Each record, with what each stage stored, in the order they were added.

        Raises:
            NotFound: If there is no such run.
        """
        return self._list(queries.ListRecords.of(run=run))

    def checkpoints(self, run: str) -> AsyncIterator[Checkpoint]:
        """Lists the checkpoints that a run has kept.

        Args:
            run: The run's id.

        Yields:
            Each checkpoint, oldest first.

        Raises:
            NotFound: If there is no such run.
        """
        return self._list(queries.ListCheckpoints.of(run=run))

    def actions(
        self, run: str | None = None, state: ActionState | None = None
    ) -> AsyncIterator[Action]:
        """Lists the ledger of actions.

        Args:
            run: Only this run's actions.
            state: Only actions in this state.

        Yields:
            Each action: oldest first for one run, and otherwise grouped by state and run.

        Raises:
            NotFound: If there is no such run.
        """
        return self._list(queries.ListActions.of(run=run, state=state))

    def approvals(
        self, run: str | None = None, state: ApprovalState | None = "pending"
    ) -> AsyncIterator[Approval]:
        """Lists approvals, by default the pending ones.

        Args:
            run: Only this run's approvals.
            state: Only approvals in this state. `None` means all.

        Yields:
            Each approval, grouped by state and run.

        Raises:
            NotFound: If there is no such run.
        """
        return self._list(queries.ListApprovals.of(run=run, state=state))

    def suppressions(self) -> AsyncIterator[Suppression]:
        """Lists the addresses that no action may be sent to.

        Yields:
            Each entry, in no particular order.
        """
        return self._list(queries.ListSuppressions())
