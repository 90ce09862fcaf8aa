"""Makes a task wait, instead of fail, when only a person can let its action go on."""

from blackboard.client.connection import Connection
from blackboard.model.errors import ActionUnknown, BlackboardError, ReplayMismatch
from blackboard.model.operations.base import TaskLease
from blackboard.model.operations.runs.execution import AwaitResolution


async def await_resolution(
    connection: Connection, task: TaskLease | None, error: BaseException
) -> bool:
    """Has the server wake the task once the actions that raised `error` are resolved.

    Returns False if the error is of another kind, or if the task should be retried instead.
    """
    if isinstance(error, BaseExceptionGroup):
        for inner in error.exceptions:
            if not await await_resolution(connection, task, inner):
                return False
        return True
    if not isinstance(error, ActionUnknown | ReplayMismatch) or "updated" not in error.details:
        return False
    fields = {name: error.details[name] for name in error.details.keys() - {"key"}}
    try:
        return await connection.call(AwaitResolution.parse(fields), task)
    except BlackboardError:
        return False
