"""`blackboard forget`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import output
from blackboard.cli.decorators import board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board

_NOUNS = {
    "rulings": "ruling",
    "runs": "run",
    "claims": "claim",
    "suppressions": "suppression",
    "tracebacks": "traceback",
    "blobs": "stored blob",
}


@board_command()
@click.argument("positional_id", required=False, metavar="[ID]")
@click.option("--id", help="A memory's or an observation's id.")
@click.option("--key", help="The memory under this key, in all its versions.")
@click.option("--subject", help="Wherever it occurs as a whole word or value, in any case.")
@click.option("--source", help="All that this source wrote.")
@click.option("--namespace", help="All in this namespace.")
@click.option(
    "--mentions/--no-mentions",
    default=None,
    help="Also what only mentions the subject. The default, unless the subject is very short.",
)
@click.option("--dry-run", is_flag=True, help="List what would be erased, and change nothing.")
@json_option
async def forget(board: Board, positional_id: str | None, as_json: bool, **filters: Any) -> None:
    """Permanently erase what matches all the options."""
    if positional_id is not None and filters["id"] is not None:
        raise click.UsageError("Give one id.")
    if positional_id is not None:
        filters["id"] = positional_id
    erased = await board.forget(**filters)
    if as_json:
        output.json_line(erased)
        return
    is_dry_run = filters["dry_run"]
    for line in erased.preview:
        output.line(line)
    memories = output.count(erased.memories, "memory", "memories")
    verb = "Would forget " if is_dry_run else "Forgot "
    output.line(verb, memories, " and ", output.count(erased.observations, "observation"), ".")
    others = [output.count(n, noun) for key, noun in _NOUNS.items() if (n := getattr(erased, key))]
    if others:
        output.line("Would erase from " if is_dry_run else "Erased from ", ", ".join(others), ".")
    if erased.kept:
        output.notice(
            f"Kept {output.count(erased.kept, 'record')} with a mention of this short subject. "
            "To see them, add --mentions --dry-run."
        )
    if not (erased.rewritten or is_dry_run):
        output.notice("Redis's own files keep the bytes until it rewrites them (BGREWRITEAOF).")
