"""Tells the board which values a tool's result has shown the model."""

from collections.abc import Iterator
from typing import Any

from blackboard import Board
from blackboard.client.calls.shown import mark_shown
from blackboard.integrations.mcp.results import ShowingResult, ToolResult
from blackboard.model.operations.shown import ShownValue


async def mark_result(board: Board, result: ToolResult) -> None:
    """It reads the final result, so a value that was cut from a page does not count."""
    await mark_shown(board, list(_values_in(result)))


def _values_in(part: Any) -> Iterator[ShownValue]:
    if isinstance(part, ShowingResult):
        yield from part.values_shown
    if isinstance(part, dict | list):
        for inner in part.values() if isinstance(part, dict) else part:
            yield from _values_in(inner)
