"""Calls with which people and other agents change a run. They need no lease."""

import time
from datetime import datetime, timedelta
from typing import Any

from blackboard.client.handles import Calls
from blackboard.client.runs.steps import StepRunner
from blackboard.model.operations.runs import control
from blackboard.model.runs import (
    Action,
    Approval,
    RunSummary,
    Suppression,
)


class RunControlCalls(Calls):
    async def signal(self, run: str, name: str, value: Any = None) -> None:
        """Sends a value to the run's next `wait(name)`. It is kept until the run waits for it.

        Args:
            run: The run's id. The run need not have started.
            name: The signal's name.
            value: A JSON value, which `wait` returns.
        """
        await self._call(control.SendSignal.of(run=run, name=name, value=value))

    async def suppress(self, address: str, *, reason: str | None = None) -> Suppression:
        """Blocks every later action to an address, in any run.

        Args:
            address: A recipient, or a domain to block everyone at it.
            reason: Why.

        Returns:
            The entry in the suppression list.
        """
        return await self._call(control.Suppress.of(address=address, reason=reason))

    async def unsuppress(self, address: str) -> None:
        """Removes an address from the suppression list. Operators only.

        Args:
            address: The recipient or domain.

        Raises:
            NotFound: If it is not on the list.
        """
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
        """Approves or denies a pending approval. The decision is final. Operators only.

        Args:
            run: The run's id.
            name: The approval's name.
            approved: Whether to approve.
            reason: Why. The run gets it as `Decision.reason`.
            value: A JSON value. The run gets it as `Decision.value`.
            digest: Decide only if the approval still has this `digest` of its details.

        Returns:
            The decided approval.

        Raises:
            NotFound: If there is no such run or approval.
            WrongState: If the approval is not pending.
            VersionMismatch: If the details do not match `digest`.
            Forbidden: If the caller requested the approval, and is not an admin.
        """
        return await self._call(
            control.Decide.of(
                run=run, name=name, approved=approved, reason=reason, value=value, digest=digest
            )
        )

    async def resolve_action(
        self,
        run: str,
        name: str,
        *,
        succeeded: bool,
        result: Any = None,
        reason: str | None = None,
        if_updated: datetime | None = None,
    ) -> Action:
        """Records how an unknown action ended. Operators only.

        An action resolved as failed may be sent again. Marking an earlier success as failed, as
        after a bounce, only corrects the ledger: that action is not sent again.

        Args:
            run: The run's id.
            name: The action's name.
            succeeded: Whether the effect happened.
            result: The result to store for a success.
            reason: How the caller knows.
            if_updated: The action's `updated`, as the person who decides saw it.

        Returns:
            The updated action.

        Raises:
            NotFound: If there is no such run or action.
            WrongState: If the action's state does not allow this.
            VersionMismatch: If it has changed since `if_updated`.
        """
        return await self._call(
            control.ResolveAction.of(
                run=run,
                name=name,
                succeeded=succeeded,
                result=result,
                reason=reason,
                if_updated=if_updated,
            )
        )

    async def pause(self, run: str) -> RunSummary:
        """Pauses a run before its next step, action or record. Operators only.

        Args:
            run: The run's id.

        Returns:
            The run's summary.

        Raises:
            NotFound: If there is no such run.
            WrongState: If `Run.finish` has ended the run.
            RunCancelled: If the run was cancelled.
        """
        return await self._interrupt_run(control.PauseRun.of(run=run))

    async def resume(self, run: str) -> RunSummary:
        """Lets a paused run continue. Operators only.

        Args:
            run: The run's id.

        Returns:
            The run's summary.

        Raises:
            NotFound: If there is no such run.
            WrongState: If `Run.finish` has ended the run.
            RunCancelled: If the run was cancelled.
        """
        return await self._call(control.ResumeRun.of(run=run))

    async def cancel(self, run: str, *, reason: str | None = None) -> RunSummary:
        """Ends a run permanently. An action in flight still stores its result. Operators only.

        Args:
            run: The run's id.
            reason: Why.

        Returns:
            The run's summary.

        Raises:
            NotFound: If there is no such run.
            WrongState: If `Run.finish` has ended the run.
        """
        return await self._interrupt_run(control.CancelRun.of(run=run, reason=reason))

    async def fork(self, run: str, version: int, new_id: str) -> RunSummary:
        """Copies a run's work up to a checkpoint, and its ledger, to a new run. Operators only.

        Args:
            run: The id of the run to copy.
            version: The checkpoint's version.
            new_id: The new run's id.

        Returns:
            The new run's summary.

        Raises:
            NotFound: If there is no such run or checkpoint.
            WrongState: If `new_id` is in use.
        """
        return await self._call(control.ForkRun.of(run=run, version=version, new_id=new_id))

    async def delete_run(self, run: str) -> None:
        """Erases a run. Suppressions and `once_per` keys are kept. Operators only.

        Args:
            run: The run's id.

        Raises:
            NotFound: If there is no such run.
            WrongState: If the run is neither finished nor cancelled.
        """
        await self._call(control.DeleteRun.of(run=run))

    async def delete_runs(self, *, older_than: float | timedelta, dry_run: bool = False) -> int:
        """Deletes the runs that ended some time ago. Operators only.

        No action is sent again: entering the id of a run that had actions, or was cancelled,
        raises `RunCancelled`. A run stays if it has an unknown action, or if it has actions and a
        trigger can open it again.

        Args:
            older_than: How long ago a run must have last changed, in seconds or as a `timedelta`.
            dry_run: Only count them.

        Returns:
            How many runs were deleted.

        Raises:
            Forbidden: If the caller is not an operator.
        """
        return await self._call(control.DeleteRuns.of(older_than=older_than, dry_run=dry_run))

    async def _interrupt_run(self, request: control.PauseRun | control.CancelRun) -> RunSummary:
        summary = await self._call(request)
        StepRunner.last_interrupted_at = time.perf_counter()
        return summary
