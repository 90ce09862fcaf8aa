"""`export` and `restore`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from blackboard.cli import output
from blackboard.cli.declare import board_command, json_option
from blackboard.cli.progress import progress

if TYPE_CHECKING:
    from blackboard.client.board import Board

_FILE = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))


@board_command("Administer")
@_FILE
@json_option
async def export(board: Board, file: Path, as_json: bool) -> None:
    """Write the whole board to one SQLite file. Writes may go on meanwhile."""
    with progress("Exporting", 1) as report:
        done = await board.export(file, on_progress=report)
    if as_json:
        output.json_line(done)
    else:
        output.line(
            "Exported the board ", done.board, f", up to seq {done.seq}, to ", str(file), "."
        )


@board_command("Administer")
@_FILE
@click.option("--replace", is_flag=True, help="Even if the board is not empty. It is then lost.")
@json_option
async def restore(board: Board, file: Path, replace: bool, as_json: bool) -> None:
    """Make the board named by --board what an exported file holds."""
    with progress("Restoring", 1) as report:
        done = await board.restore(file, replace=replace, on_progress=report)
    if as_json:
        output.json_line(done)
    else:
        output.line(
            "Restored ", done.board, f", up to seq {done.seq}, as the board ", board.name, "."
        )
