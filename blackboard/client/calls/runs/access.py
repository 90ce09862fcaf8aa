"""Calls on who may enter and read a run."""

from blackboard.client.handles import Calls
from blackboard.model.operations.runs.access import GrantRun, ReadRunAccess
from blackboard.model.rights import RunAccess


class RunAccessCalls(Calls):
    async def run_access(self, run: str) -> RunAccess:
        """Reads who a run belongs to, and whether it is private.

        Args:
            run: The run's id.

        Returns:
            Its owner, its other agents and its private namespaces.

        Raises:
            NotFound: If there is no such run.
        """
        return await self._call(ReadRunAccess.of(run=run))

    async def grant_run(self, run: str, agent: str) -> None:
        """Lets another agent enter a run, and read it even if it is private.

        The grant does not cover a namespace that the run becomes private to later.

        Args:
            run: The run's id.
            agent: The name of an agent or an operator.

        Raises:
            NotFound: If there is no such run yet.
            Forbidden: If the caller may not enter the run.
        """
        await self._call(GrantRun.of(run=run, agent=agent))

    async def revoke_run(self, run: str, agent: str) -> None:
        """Takes back what a grant or a handoff gave. A current holder keeps its lease.

        Args:
            run: The run's id.
            agent: The name that it was given to.

        Raises:
            NotFound: If there is no such run.
            Forbidden: If the caller may not enter the run.
            WrongState: If `agent` owns the run.
        """
        await self._call(GrantRun.of(run=run, agent=agent, revoke=True))
