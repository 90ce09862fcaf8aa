"""Ties a tool call to the task that caused it, so that the loop and budget breakers follow it."""

from typing import Any

from blackboard import Board, LeaseLost
from blackboard.client.agents.task import current_task
from blackboard.integrations.mcp.base import Tool
from blackboard.integrations.mcp.results import ToolResult
from blackboard.model.operations.base import TaskLease
from blackboard.model.operations.tasks import FindOwnTask

_META_KEY = "blackboard/task"


def task_meta(context: object = None) -> dict[str, Any] | None:
    """Names the running task in an MCP call, so that its writes are as those of `task.board`.

    Args:
        context: Ignored. OpenAI's Agents SDK passes one to its `tool_meta_resolver`.

    Returns:
        The call's `_meta`, or `None` outside a task's handler.
    """
    task = current_task.get()
    lease = task and task.board._task
    return {_META_KEY: lease.model_dump()} if lease else None


async def execute_in_task(tool: Tool, board: Board, meta: Any) -> ToolResult:
    """Runs a tool that writes: in the task that `meta` names, or else in the agent's own."""
    if named := (meta or {}).get(_META_KEY):
        return await tool.execute(Board(board._connection, TaskLease.parse(named)))
    subject = getattr(tool, "subject", None)
    if (own := await board._call(FindOwnTask.of(subject=subject))) is not None:
        try:
            return await tool.execute(Board(board._connection, TaskLease.of(**dict(own))))
        except LeaseLost:
            pass  # The task has ended meanwhile, so this call was not part of it.
    return await tool.execute(board)
