"""Calls that inspect and manage tasks."""

from collections.abc import AsyncIterator
from datetime import datetime

from blackboard.client.handles import Calls
from blackboard.model.dispatch import TaskInfo, TaskState
from blackboard.model.operations.tasks import DiscardTask, ListTasks, ReadTask, RetryTask


class TaskCalls(Calls):
    def tasks(
        self, state: TaskState | None = None, agent: str | None = None
    ) -> AsyncIterator[TaskInfo]:
        """Lists tasks.

        Args:
            state: Only tasks in this state.
            agent: Only this agent's tasks.

        Yields:
            Each task, with its traceback if it failed, or its cycle if it is parked.
        """
        return self._list(ListTasks.of(state=state, agent=agent))

    async def task(self, id: str) -> TaskInfo:
        """Reads one task.

        Args:
            id: The task's id.

        Returns:
            The task.

        Raises:
            NotFound: If there is no such task.
        """
        return await self._call(ReadTask.of(id=id))

    async def retry_task(self, id: str, *, if_updated: datetime | None = None) -> TaskInfo:
        """Makes a dead, parked or backed-off task ready again. Operators only.

        Args:
            id: The task's id.
            if_updated: The task's `updated`, as the person who decides saw it.

        Returns:
            The task, with its attempts and its loop and budget limits reset.

        Raises:
            NotFound: If there is no such task.
            WrongState: If the task is in another state.
            VersionMismatch: If it has changed since `if_updated`.
        """
        return await self._call(RetryTask.of(id=id, if_updated=if_updated))

    async def discard_task(self, id: str, *, if_updated: datetime | None = None) -> None:
        """Drops an unfinished task. Further writes by its handler fail. Operators only.

        Args:
            id: The task's id.
            if_updated: The task's `updated`, as the person who decides saw it.

        Raises:
            NotFound: If there is no such task.
            WrongState: If the task is done.
            VersionMismatch: If it has changed since `if_updated`.
        """
        await self._call(DiscardTask.of(id=id, if_updated=if_updated))
