"""The tool that gives the whole picture in one call."""

from pydantic import Field

from blackboard import Board
from blackboard.integrations.mcp import results
from blackboard.integrations.mcp.base import GlobFilter, Tool
from blackboard.integrations.mcp.results import ToolResult

# A token is at most 4 characters, and quoting them again takes some more.
_MAX_BUDGET = results.MAX_ANSWER_CHARS // 5


class ContextTool(Tool):
    """Get what the team disputes, knows, suspects, has ruled out and remembers. Call it when a
    task starts, and later with since=cursor for what has changed.
    """

    budget: int = Field(default=1500, ge=1)
    """In tokens."""
    subject: GlobFilter = None
    query: str | None = None
    since: str | None = None
    blind: list[str] = Field(default_factory=list)
    """Attributes whose values to hide, so that your own answer counts as independent."""

    async def execute(self, board: Board) -> ToolResult:
        scope = self.model_dump(exclude={"budget"})
        found = await board.context(min(self.budget, _MAX_BUDGET), **scope)
        counts = results.compact(left_out=found.left_out or None)
        return {"context": found.text, "cursor": found.cursor} | counts
