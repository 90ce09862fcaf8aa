"""`blackboard runs grant`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from blackboard.cli import output
from blackboard.cli.commands.runs.queries import run_argument
from blackboard.cli.decorators import board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board


@board_command()
@run_argument
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--revoke", is_flag=True, help="Take the grant back.")
@json_option
async def grant(
    board: Board, run: str, names: tuple[str, ...], revoke: bool, as_json: bool
) -> None:
    """Let other agents enter and read a run, or show who may."""
    if revoke and not names:
        raise click.UsageError("Give the NAME whose grant to revoke.")
    for name in names:
        await (board.revoke_run if revoke else board.grant_run)(run, name)
    access = await board.run_access(run)
    output.result(
        access,
        as_json,
        f'Run "{run}" ',
        f"belongs to {access.owner}" if access.owner else "has no owner",
        f", and is shared with {', '.join(access.members)}." if access.members else ".",
        f" It is private to {', '.join(access.private)}." if access.private else "",
    )
