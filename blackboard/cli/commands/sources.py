"""`blackboard answers`, `mute` and `unmute`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import output
from blackboard.cli.decorators import board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board


def _value(value: Any) -> str | None:
    return None if value is None else output.value(value)


@board_command()
@click.argument("source")
@click.option("--wrong/--right", default=None, help="Only the wrong answers, or the right ones.")
@json_option
async def answers(board: Board, source: str, wrong: bool | None, as_json: bool) -> None:
    """List a source's answers, beside the board's values and any labels."""
    await output.listing(
        board.answers_of(source, wrong=wrong),
        {
            **output.attributes("subject", "attribute"),
            "answer": lambda answer: output.value(answer.value),
            "board": lambda answer: _value(answer.board_value),
            "label": lambda answer: _value(answer.label),
            "verdict": lambda answer: {True: "wrong", False: "right", None: ""}[answer.wrong],
        },
        as_json=as_json,
        empty="No answers.",
    )


@board_command()
@click.argument("source")
async def mute(board: Board, source: str) -> None:
    """Make a source's observations count for nothing. They are kept."""
    await board.mute_source(source)
    output.line(f"Muted {source}.")


@board_command()
@click.argument("source")
async def unmute(board: Board, source: str) -> None:
    """Make a muted source's observations count again."""
    await board.unmute_source(source)
    output.line(f"Unmuted {source}.")
