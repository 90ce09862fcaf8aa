"""The MCP tools for claims."""

from typing import Literal

from pydantic import Field

from blackboard import Board, Claim, ClaimInfo, LeaseLost, WrongState
from blackboard.integrations.mcp import results
from blackboard.integrations.mcp.base import Json, Offset, ResultLimit, Tool
from blackboard.integrations.mcp.results import ToolResult
from blackboard.model.paths import normalize_path


class ClaimTool(Tool):
    """Reserve a piece of work before you start it, so that no other agent does it too. You get the
    first key that is free and not done. A folder covers what is in it. End it with update_claim.
    """

    keys: list[str] = Field(min_length=1)
    """Names of pieces of work, such as file paths, in the order that you prefer."""
    all: bool = False
    """Take all the keys or none, as for a change to several files."""
    lease: float = 1800
    """Seconds until others may take it."""

    async def execute(self, board: Board) -> ToolResult:
        # Even a bare word may be a folder, and being a path does no harm to any other name.
        claim = await board.claim(*self.keys, lease=self.lease, paths=True, all=self.all)
        if claim is None:
            taken = "A key" if self.all else "Each key"
            why = f"{taken} is done or held, or overlaps a held path. The claims tool says by whom."
            return {"key": None, "why": why}
        return {"key": claim.key, "id": claim.id}


class UpdateClaimTool(Tool):
    """Mark your claim done, release it for another agent, renew its lease, or reopen one that you
    marked done. It applies to all the claim's keys.
    """

    key: str
    id: str
    """The id that claim returned. The claims tool shows it too."""
    action: Literal["done", "release", "renew", "reopen"]
    result: Json = None
    """With done: what came of the work."""
    lease: float = 1800
    """With renew: seconds from now."""

    async def execute(self, board: Board) -> ToolResult:
        own = [each async for each in board.claims(source=board.source) if each.id == self.id]
        keys = [each.key for each in own]
        if not {self.key, normalize_path(self.key)}.intersection(keys):
            raise LeaseLost(
                f'You have no claim on "{self.key}" with this id. It has ended, or another agent '
                "has taken it. The claims tool lists yours, with their ids."
            )
        if self.action == "release" and own[0].state == "done":
            raise WrongState("The claim is done. To free its key, reopen it.")
        claim = Claim(board._connection, board._task, own[0], self.lease, keys)
        await (claim.done(self.result) if self.action == "done" else getattr(claim, self.action)())
        state = {"done": "done", "renew": "held"}.get(self.action, "released")
        return {"key": self.key, "state": state} | ({"keys_changed": len(keys)} if keys[1:] else {})


class ClaimsTool(Tool):
    """List who is working on what, and the results of work that is done. Yours have their ids."""

    state: Literal["held", "expired", "done"] | None = None
    limit: ResultLimit = 50
    offset: Offset = 0

    async def execute(self, board: Board) -> ToolResult:
        def shown(claim: ClaimInfo) -> ToolResult:
            return results.claim(claim) | ({"id": claim.id} if claim.source == board.source else {})

        found = board.claims(state=self.state)
        return await results.first_page("claims", found, self.limit, shown, self.offset)
