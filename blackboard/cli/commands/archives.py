"""`blackboard export` and `restore`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from blackboard.cli import output
from blackboard.cli.decorators import board_command, json_option
from blackboard.cli.progress import progress

if TYPE_CHECKING:
    from blackboard.client.board import Board

_file_argument = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))


@board_command()
@_file_argument
@json_option
async def export(board: Board, file: Path, as_json: bool) -> None:
    """Write the whole board to one SQLite file. Writes can continue meanwhile."""
    with progress("Exporting", 1) as report:
        done = await board.export(file, on_progress=report)
    output.result(
        done, as_json, f"Exported the board {done.board}, up to seq {done.seq}, to {file}."
    )


@board_command()
@_file_argument
@click.option("--replace", is_flag=True, help="Overwrite a board that is not empty.")
@json_option
async def restore(board: Board, file: Path, replace: bool, as_json: bool) -> None:
    """Load an exported file into the board named by --board."""
    with progress("Restoring", 1) as report:
        done = await board.restore(file, replace=replace, on_progress=report)
    message = f"Restored {done.board}, up to seq {done.seq}, as the board {board.name}."
    output.result(done, as_json, message)
