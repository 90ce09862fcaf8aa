"""A board's calls on runs."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Any

from blackboard.client.handles import Calls
from blackboard.client.runs.holder import Holder
from blackboard.client.runs.run import Run
from blackboard.client.runs.steps import Steps
from blackboard.model.errors import InvalidInput
from blackboard.model.operations.runs import control
from blackboard.model.operations.runs import queries as asks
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


class RunCalls(Calls):
    @asynccontextmanager
    async def run(
        self, id: str, *, lease: float | timedelta = 30, retention: int | timedelta | None = None
    ) -> AsyncIterator[Run]:
        """Holds the run of this id for the block. Entering again resumes it, until `finish`.

        `retention` is how many checkpoints to keep; or, as a `timedelta`, for how long to keep
        them, and the steps once the run has ended. Raises `RunBusy` while another holds it, and
        `RunCancelled`.
        """
        holder = Holder(self._connection, self._task, run=id, seconds=lease, **_kept(retention))
        try:
            await holder.take()
            yield Run(holder)
        except BaseException as error:
            await holder.leave(error)
            raise
        await holder.leave(None)

    def runs(
        self, state: RunState | None = None, *, id: str | None = None
    ) -> AsyncIterator[RunSummary]:
        """Runs, newest first. `id` is a pattern."""
        return self._list(asks.ListRuns.of(state=state, id=id))

    async def run_summary(self, run: str) -> RunSummary:
        """Where one run stands. Raises `NotFound`, as do the other calls that name a run."""
        return await self._call(asks.ReadRun.of(run=run))

    async def report(self, run: str) -> Report:
        """The run's counts, from its records and its ledger."""
        return await self._call(asks.ReadReport.of(run=run))

    def records(self, run: str) -> AsyncIterator[StoredRecord]:
        """A run's records, with what each stage stored."""
        return self._list(asks.ListRecords.of(run=run))

    def checkpoints(self, run: str) -> AsyncIterator[Checkpoint]:
        """The checkpoints that a run has kept, oldest first."""
        return self._list(asks.ListCheckpoints.of(run=run))

    def actions(
        self, run: str | None = None, state: ActionState | None = None
    ) -> AsyncIterator[Action]:
        """The ledger of one run, oldest first, or of all runs."""
        return self._list(asks.ListActions.of(run=run, state=state))

    def approvals(
        self, run: str | None = None, state: ApprovalState | None = "pending"
    ) -> AsyncIterator[Approval]:
        """The pending approvals; with `state=None`, all."""
        return self._list(asks.ListApprovals.of(run=run, state=state))

    async def signal(self, run: str, name: str, value: Any = None) -> None:
        """Gives a value to the run's next `wait(name)`, which may be yet to come."""
        await self._call(control.SendSignal.of(run=run, name=name, value=value))

    async def suppress(self, address: str, *, reason: str | None = None) -> Suppression:
        """Refuses every later action to this address, or to anyone at this domain, in any run."""
        return await self._call(control.Suppress.of(address=address, reason=reason))

    def suppressions(self) -> AsyncIterator[Suppression]:
        return self._list(asks.ListSuppressions())

    async def unsuppress(self, address: str) -> None:
        """For an operator: takes an address off the suppression list."""
        await self._call(control.Unsuppress.of(address=address))

    async def decide(
        self,
        run: str,
        name: str,
        *,
        approved: bool,
        reason: str | None = None,
        value: Any = None,
        digest: str | None = None,
    ) -> Approval:
        """For an operator: answers a pending approval, for good. Raises `WrongState`.

        With the `digest` of the approval as it was read, other details raise `VersionMismatch`.
        """
        return await self._call(
            control.Decide.of(
                run=run, name=name, approved=approved, reason=reason, value=value, digest=digest
            )
        )

    async def resolve_action(
        self, run: str, name: str, *, succeeded: bool, result: Any = None, reason: str | None = None
    ) -> Action:
        """For an operator: says how an unknown action ended. If it failed, it may be sent again.

        On a success, `succeeded=False` amends it, as after a bounce, and it is not sent again.
        """
        return await self._call(
            control.ResolveAction.of(
                run=run, name=name, succeeded=succeeded, result=result, reason=reason
            )
        )

    async def pause(self, run: str) -> RunSummary:
        """For an operator: holds the run before its next step, action or record."""
        return await self._stop(control.PauseRun.of(run=run))

    async def resume(self, run: str) -> RunSummary:
        """For an operator: lets a paused run go on."""
        return await self._call(control.ResumeRun.of(run=run))

    async def cancel(self, run: str, *, reason: str | None = None) -> RunSummary:
        """For an operator: ends the run for good. A receipt that is under way is still stored."""
        return await self._stop(control.CancelRun.of(run=run, reason=reason))

    async def fork(self, run: str, version: int, new_id: str) -> RunSummary:
        """For an operator: a new run with the work done before a checkpoint, and all the ledger."""
        return await self._call(control.ForkRun.of(run=run, version=version, new_id=new_id))

    async def delete_run(self, run: str) -> None:
        """For an operator: erases an ended run. Suppressions and `once_per` marks stay."""
        await self._call(control.DeleteRun.of(run=run))

    async def _stop(self, request: control.PauseRun | control.CancelRun) -> RunSummary:
        summary = await self._call(request)
        Steps.last_steered = time.perf_counter()
        return summary


def _kept(retention: int | timedelta | None) -> dict[str, Any]:
    if retention is None:
        return {}
    if type(retention) is int and retention > 0:
        return {"keep_checkpoints": retention}
    if isinstance(retention, timedelta) and retention > timedelta(0):
        return {"keep_seconds": retention}
    raise InvalidInput(
        "retention must be a number of checkpoints, from 1, or a timedelta.", field="retention"
    )
