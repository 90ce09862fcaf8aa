"""A board's calls on tasks, agents, breakers and claims."""

from collections.abc import AsyncIterator
from datetime import timedelta
from typing import Any, Literal

from blackboard.client.connection import Connection
from blackboard.client.handles import Calls
from blackboard.model.dispatch import AgentInfo, Breaker, ClaimInfo, TaskInfo, TaskState
from blackboard.model.operations.agents import ListAgents, ListBreakers, RemoveAgent
from blackboard.model.operations.base import TaskLease
from blackboard.model.operations.claims import ChangeClaim, ListClaims, TakeClaim
from blackboard.model.operations.tasks import DiscardTask, ListTasks, ReadTask, RetryTask


class Claim(Calls):
    """The right to work on one key, until its lease ends and another agent takes the key."""

    def __init__(
        self, connection: Connection, task: TaskLease | None, taken: ClaimInfo, lease: float
    ) -> None:
        super().__init__(connection, task)
        self.id: str = taken.id
        self.key: str = taken.key
        self._lease = lease

    async def renew(self, lease: float | timedelta | None = None) -> None:
        """Starts the lease again. Raises `LeaseLost` if the key has gone to another."""
        await self._change("renew", lease=self._lease if lease is None else lease)

    async def done(self, result: Any = None) -> None:
        """Ends the key for good, with a result. Raises `LeaseLost` if it has gone to another."""
        await self._change("done", result=result)

    async def release(self) -> None:
        """Frees the key for others. Does nothing if the claim has ended."""
        await self._change("release")

    async def _change(self, change: str, **fields: Any) -> None:
        await self._call(ChangeClaim.of(key=self.key, id=self.id, change=change, **fields))

    def __repr__(self) -> str:
        return f"<Claim on {self.key!r}>"


class DispatchCalls(Calls):
    async def claim(self, *keys: str, lease: float | timedelta = 300) -> Claim | None:
        """A claim on the first key that is free and not done, or None if there is none."""
        most = self._connection.welcome.limits.list_items
        for start in range(0, len(keys), most):
            request = TakeClaim.of(keys=keys[start : start + most], lease=lease)
            if (taken := await self._call(request)) is not None:
                return Claim(self._connection, self._task, taken, request.lease)
        return None

    def claims(
        self, *, state: Literal["held", "expired", "done"] | None = None, source: str | None = None
    ) -> AsyncIterator[ClaimInfo]:
        """Claims by key, with the results of those that are done."""
        return self._list(ListClaims.of(state=state, source=source))

    def tasks(
        self, state: TaskState | None = None, agent: str | None = None
    ) -> AsyncIterator[TaskInfo]:
        """Tasks, with the traceback of a failed one and the cycle of a parked one."""
        return self._list(ListTasks.of(state=state, agent=agent))

    async def task(self, id: str) -> TaskInfo:
        """One task. Raises `NotFound`."""
        return await self._call(ReadTask.of(id=id))

    async def retry_task(self, id: str) -> TaskInfo:
        """Makes a dead or parked task ready, with fresh attempts and a fresh allowance."""
        return await self._call(RetryTask.of(id=id))

    async def discard_task(self, id: str) -> None:
        """Gives up a task that is not done."""
        await self._call(DiscardTask.of(id=id))

    def breakers(self) -> AsyncIterator[Breaker]:
        """The breakers that are holding work back. A closed one is not listed."""
        return self._list(ListBreakers())

    def agents(self) -> AsyncIterator[AgentInfo]:
        """The agents that have stored triggers, with their queues."""
        return self._list(ListAgents())

    async def remove_agent(self, name: str) -> None:
        """Removes an agent's triggers, and discards its unfinished tasks."""
        await self._call(RemoveAgent.of(name=name))
