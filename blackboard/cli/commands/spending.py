"""`blackboard spending`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from blackboard.cli import output
from blackboard.cli.decorators import board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.spending import SpendingKind


@board_command()
@click.option(
    "--by",
    type=click.Choice(["agent", "attribute", "run", "chain"]),
    default="agent",
    show_default=True,
    help="What to total by.",
)
@json_option
async def spending(board: Board, by: SpendingKind, as_json: bool) -> None:
    """List what tasks have cost, highest first."""
    from blackboard.model.spending import format_dollars

    def dollars(amount: float | None) -> str | None:
        return None if amount is None else output.NumericText(format_dollars(amount))

    await output.listing(
        board.spending(by),
        {
            by: lambda total: total.name,
            "cost": lambda total: dollars(total.usd),
            **output.attributes("tokens", "tasks", "promotions"),
            "per promotion": lambda total: dollars(total.usd_per_promotion),
        },
        as_json=as_json,
        empty="No task has reported a cost. A handler does so with task.spend().",
    )
