"""`blackboard context`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import output
from blackboard.cli.decorators import board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board


@board_command()
@click.argument("budget", type=click.IntRange(1), default=2000)
@click.option("--subject", metavar="PATTERN", help="Only these subjects; * matches any text.")
@click.option("--query", help="Only what these words recall.")
@click.option("--since", metavar="CURSOR", help="Only what has changed since an earlier context.")
@click.option("--blind", multiple=True, metavar="ATTRIBUTE", help="Hide this attribute's values.")
@click.option("--peek", is_flag=True, help="Do not record its values as shown to you.")
@json_option
async def context(board: Board, as_json: bool, **fields: Any) -> None:
    """Print the board as text for a prompt, in at most BUDGET tokens (2000)."""
    from blackboard.model.operations.context import ReadContext

    found = await board._call(ReadContext.of(**fields))
    if as_json:
        output.json_line(found)
        return
    for line in found.text.splitlines():
        output.line(line)
    output.notice(f"{found.tokens:,} tokens. For what changes next: --since {found.cursor}")
