"""`blackboard why`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from blackboard.cli import output
from blackboard.cli.decorators import AS_OPERATOR, board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board


@board_command(shared=AS_OPERATOR)
@click.argument("agent")
@click.option(
    "--event",
    type=click.IntRange(min=1),
    metavar="SEQ",
    help="The event to explain. Default: for each trigger, the nearest of the recent ones.",
)
@json_option
async def why(board: Board, agent: str, event: int | None, as_json: bool) -> None:
    """Explain why an agent woke, or did not."""
    explanation = await board.explain(agent, event)
    if as_json:
        output.json_line(explanation)
    else:
        for line in explanation.lines():
            output.line(line)
