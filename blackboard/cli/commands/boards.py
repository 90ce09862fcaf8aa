"""`blackboard boards`, `delete` and `settle`: a board as a whole."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from blackboard.cli import output
from blackboard.cli.arguments import DURATION
from blackboard.cli.decorators import AS_OPERATOR, Target, board_command, command, json_option
from blackboard.model.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from blackboard.client.board import Board


@board_command()
@json_option
async def boards(board: Board, as_json: bool) -> None:
    """List the boards on the server."""
    await output.listing(
        board.boards(),
        {
            "board": lambda summary: summary.name,
            "events": lambda summary: summary.seq,
            "behind": lambda summary: summary.behind,
            "size": lambda summary: output.size(summary.bytes),
        },
        as_json=as_json,
        empty="No boards yet. A board is created by its first write.",
    )


@command(shared=AS_OPERATOR)
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
def delete(target: Target, yes: bool) -> None:
    """Delete the board named by --board, and everything on it."""
    import anyio

    if target.board is None:
        raise InvalidInput("Name the board to delete, as in --board default.")
    if not yes:
        if not sys.stdin.isatty():
            raise InvalidInput("Deleting a board cannot be undone. Pass --yes to go ahead.")
        question = f'Delete the board "{target.board}" and everything on it, permanently?'
        if not click.confirm(output.safe(question), err=True):
            raise InvalidInput("Nothing was deleted.")
    anyio.run(_delete, target)


async def _delete(target: Target) -> None:
    async with target.connect() as board:
        if board.name not in [summary.name async for summary in board.boards()]:
            raise NotFound(f'There is no board "{board.name}". See "blackboard boards".')
        await board.delete()
        output.line(f'Deleted the board "{board.name}".')


@board_command()
@click.option("--timeout", type=DURATION, default="30", show_default=True, help="Fail after this.")
async def settle(board: Board, timeout: float) -> None:
    """Wait until all events are processed, and no task is ready or running."""
    await board.settle(timeout)
