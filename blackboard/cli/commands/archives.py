"""`blackboard export`, `restore`, `held` and `release`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from blackboard.cli import output
from blackboard.cli.decorators import board_command, json_option
from blackboard.cli.progress import progress

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.operations.archives import HeldWork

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
    if waiting := _describe(done.held):
        message += (
            f" Unfinished work waits: {waiting}. See it with blackboard held, and let it go on "
            "with blackboard release."
        )
    output.result(done, as_json, message)


@board_command()
@json_option
async def held(board: Board, as_json: bool) -> None:
    """List the unfinished work that waits after a restore."""
    columns = output.attributes("kind", "id", "agent")
    await output.listing(board.held_work(), columns, as_json=as_json, empty="No work is held.")


@board_command()
@json_option
async def release(board: Board, as_json: bool) -> None:
    """Let all the work that waits after a restore go on."""
    released = await board.release_held_work()
    output.result(released, as_json, f"Released {_describe(released) or 'nothing'}.")


def _describe(work: HeldWork) -> str:
    return ", ".join(output.count(n, kind.removesuffix("s")) for kind, n in work if n)
