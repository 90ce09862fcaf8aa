"""The tools for abstentions, sets of items and fields of objects."""

from typing import Any

from pydantic import Field

from blackboard import Board
from blackboard.client.calls.shown import shown_value
from blackboard.integrations.mcp import results
from blackboard.integrations.mcp.base import Json, TopicInput
from blackboard.integrations.mcp.results import ShowingResult, ToolResult


class AbstainTool(TopicInput):
    """Say that you looked and have no answer, so that nobody waits for you. Better than a guess."""

    note: str | None = None

    async def execute(self, board: Board) -> ToolResult:
        return {"id": (await board.abstain(**dict(self))).id}


class ObserveSetTool(TopicInput):
    """Report your whole list, such as all the issues in a file. It replaces your last list. Each
    item is promoted on its own, and one that you leave out counts against it.
    """

    items: list[Json]
    """Empty if you looked and found nothing."""
    confidence: float | None = None
    note: str | None = None
    given: list[str] = Field(default_factory=list)

    async def execute(self, board: Board) -> ToolResult:
        observation = await board.observe_set(**dict(self))
        topic = await board.topic(self.subject, self.attribute)
        return {"id": observation.id} | results.conflict(topic)


class ObserveFieldsTool(TopicInput):
    """Report an object, such as an invoice. Each field is weighed alone, as attribute.field."""

    fields: dict[str, Any]
    confidence: float | None = None
    note: str | None = None
    given: list[str] = Field(default_factory=list)

    async def execute(self, board: Board) -> ToolResult:
        topic = self.subject, self.attribute
        options = self.model_dump(include={"confidence", "note", "given"})
        await board.observe_fields(*topic, self.fields, **options)
        return await GetFieldsTool(subject=self.subject, attribute=self.attribute).execute(board)


class GetFieldsTool(TopicInput):
    """Read the fields of an object that the team has corroborated so far."""

    async def execute(self, board: Board) -> ToolResult:
        fields = await board.get_fields(self.subject, self.attribute)
        shown = {name: results.truncate(value) for name, value in fields.items()}
        # A list is either one value, or the promoted items of a set.
        values = (
            shown_value(self.subject, f"{self.attribute}.{name}", each)
            for name, value in fields.items()
            for each in [value, *(value if isinstance(value, list) else ())]
        )
        return ShowingResult(results.fit_fields({"promoted": shown}), values)
