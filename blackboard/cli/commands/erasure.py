"""`blackboard forget`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import output
from blackboard.cli.decorators import board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board


@board_command()
@click.argument("positional_id", required=False, metavar="[ID]")
@click.option("--id", help="A memory's or an observation's id.")
@click.option("--key", help="The memory under this key, in all its versions.")
@click.option("--subject", help="Its observations, and memories with it as title or entity.")
@click.option("--source", help="All that this source wrote.")
@click.option("--namespace", help="All in this namespace.")
@json_option
async def forget(board: Board, positional_id: str | None, as_json: bool, **filters: Any) -> None:
    """Permanently erase the memories and observations that match all the options."""
    if positional_id is not None and filters["id"] is not None:
        raise click.UsageError("Give one id.")
    if positional_id is not None:
        filters["id"] = positional_id
    erased = await board.forget(**filters)
    if as_json:
        output.json_line(erased)
        return
    counts = output.count(erased.memories, "memory", "memories")
    output.line("Forgot ", counts, " and ", output.count(erased.observations, "observation"), ".")
    if erased.blobs:
        output.line("Forgot ", output.count(erased.blobs, "stored blob"), " too.")
    if not erased.rewritten:
        output.notice("Redis's own files keep the bytes until it rewrites them (BGREWRITEAOF).")
