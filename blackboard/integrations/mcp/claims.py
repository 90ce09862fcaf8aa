"""The MCP tools for claims."""

from typing import Literal

from pydantic import Field

from blackboard import Board, Claim, ClaimInfo
from blackboard.integrations.mcp import results
from blackboard.integrations.mcp.base import Json, Offset, ResultLimit, Tool
from blackboard.integrations.mcp.results import ToolResult


class ClaimTool(Tool):
    """Reserve a piece of work before you start it, so that no other agent does it too. You get the
    first key that is free and not done. End it with update_claim.
    """

    keys: list[str] = Field(min_length=1)
    """Names of pieces of work, such as file paths, in the order that you prefer."""
    lease: float = 1800
    """Seconds until others may take it."""

    async def execute(self, board: Board) -> ToolResult:
        if (claim := await board.claim(*self.keys, lease=self.lease)) is None:
            return {"key": None, "why": "Each key is held or done. The claims tool says by whom."}
        return {"key": claim.key, "id": claim.id}


class UpdateClaimTool(Tool):
    """Mark your claim done for good, release it for another agent, or renew its lease."""

    key: str
    id: str
    """The id that claim returned."""
    action: Literal["done", "release", "renew"]
    result: Json = None
    """With done: what came of the work."""
    lease: float = 1800
    """With renew: seconds from now."""

    async def execute(self, board: Board) -> ToolResult:
        taken = ClaimInfo(id=self.id, key=self.key, source=board.source, state="held", until=None)
        claim = Claim(board._connection, None, taken, self.lease)
        await (claim.done(self.result) if self.action == "done" else getattr(claim, self.action)())
        state = {"done": "done", "release": "released", "renew": "held"}[self.action]
        return {"key": self.key, "state": state}


class ClaimsTool(Tool):
    """List who is working on what, and the results of work that is done."""

    state: Literal["held", "expired", "done"] | None = None
    limit: ResultLimit = 50
    offset: Offset = 0

    async def execute(self, board: Board) -> ToolResult:
        found = board.claims(state=self.state)
        return await results.first_page("claims", found, self.limit, results.claim, self.offset)
