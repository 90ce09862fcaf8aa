"""The call that enters a run."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Any

from blackboard.client.handles import Calls
from blackboard.client.runs.lease import RunLease
from blackboard.client.runs.run import Run
from blackboard.model.errors import InvalidInput


class RunExecutionCalls(Calls):
    @asynccontextmanager
    async def run(
        self, id: str, *, lease: float | timedelta = 30, retention: int | timedelta | None = None
    ) -> AsyncIterator[Run]:
        """Holds a run for the length of a block. Entering the same id again resumes the run.

        Leaving the block, even by cancellation, releases the run but does not finish it.

        Args:
            id: The run's id. The run is created if it does not exist, and belongs to the caller.
            lease: How soon the run is free if this process dies. A thread renews the lease.
            retention: How many checkpoints to keep. As a `timedelta`, how long to keep them, and
                how long to keep the steps after the run ends.

        Yields:
            The run.

        Raises:
            RunBusy: If another caller holds the run.
            Forbidden: If it belongs to another agent, or is private, and was not granted.
            RunCancelled: If an operator has cancelled it.
        """
        run_lease = RunLease(
            self._connection,
            self._task,
            run=id,
            seconds=lease,
            by_trigger=False,
            **_retention_fields(retention),
        )
        try:
            await run_lease.acquire()
            yield Run(run_lease)
        except BaseException as error:
            await run_lease.release(error)
            raise
        await run_lease.release(None)


def _retention_fields(retention: int | timedelta | None) -> dict[str, Any]:
    if retention is None:
        return {}
    if type(retention) is int and retention > 0:
        return {"keep_checkpoints": retention}
    if isinstance(retention, timedelta) and retention > timedelta(0):
        return {"keep_seconds": retention}
    raise InvalidInput(
        "retention must be a number of checkpoints, from 1, or a timedelta.", field="retention"
    )
