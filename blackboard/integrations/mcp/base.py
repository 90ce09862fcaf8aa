"""The base class of the tools, and the types of their arguments."""

from typing import Annotated, Any

from pydantic import Field

from blackboard import Board
from blackboard.integrations.mcp.results import ToolResult
from blackboard.model.operations.base import Input

# Many hosts give up on a tool call after a minute.
WaitSeconds = Annotated[float, Field(gt=0, le=55, description="Seconds to wait at most.")]
Offset = Annotated[int, Field(ge=0, le=10_000_000, description="How many to skip.")]
ResultLimit = Annotated[int, Field(ge=1, le=100)]
GlobFilter = Annotated[str | None, Field(description="A filter; * matches any text.")]
# Some hosts refuse a property that has no type.
Json = Annotated[
    Any,
    Field(
        json_schema_extra={
            "anyOf": [
                *({"type": kind} for kind in ("string", "number", "boolean", "object", "null")),
                {"type": "array", "items": {}},
            ]
        }
    ),
]


class Tool(Input):
    async def execute(self, board: Board) -> ToolResult:
        raise NotImplementedError


class TopicInput(Tool):
    subject: str
    """The thing concerned, named as the team names it: "checkout/inc-42", "tests/test_auth.py"."""
    attribute: str
    """The question about it: "root_cause", "owner"."""
