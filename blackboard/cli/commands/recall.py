"""`blackboard recall`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import output
from blackboard.cli.arguments import MEMORY_KIND, at_option
from blackboard.cli.commands.memories import MAX_CHARS_SHOWN
from blackboard.cli.decorators import Target, command, json_option

if TYPE_CHECKING:
    from blackboard.model.memories import Hit


@command()
@click.argument("query", nargs=-1, required=True)
@click.option("-k", "--k", "k", type=click.IntRange(1, 1000), default=10, help="How many hits.")
@click.option("--mode", type=click.Choice(["auto", "text", "vector", "graph"]), default="auto")
@click.option("--kind", type=MEMORY_KIND)
@click.option("--namespace", help="Only this namespace. Findings are in shared.")
@click.option(
    "--file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Search this export instead, with no server.",
)
@click.option(
    "--timezone", "tz", help="The zone of the days in the query. By default, this machine's."
)
@at_option
@json_option
async def recall(
    target: Target, query: tuple[str, ...], file: Path | None, as_json: bool, **options: Any
) -> None:
    """Search memories and promoted findings."""
    if file is None:
        async with target.connect() as board:
            return _print_hits(await board.recall(" ".join(query), **options), as_json)
    if options["at"] is not None:
        raise click.UsageError("--at needs the board's history: restore the file first.")
    from blackboard.client import archive
    from blackboard.model.operations.recall import Recall
    from blackboard.recall import exported

    request = Recall.of(query=" ".join(query), **options)
    with archive.reading(file) as reader:
        reader.verify()
        return _print_hits(await exported.search(reader.recallable(), request), as_json)


def _print_hits(hits: list[Hit], as_json: bool) -> None:
    if not hits and not as_json:
        output.notice("Nothing was found.")
    for hit in hits:
        if as_json:
            output.json_line(hit)
            continue
        contested = output.Styled("  contested" if hit.contested else "", "yellow")
        about = output.Styled(f"  {hit.title}" if hit.title else "", "bold")
        output.line(
            hit.score, about, contested, output.Styled(f"  {hit.id} by {hit.source}", "dim")
        )
        cut = "…" if len(hit.text) > MAX_CHARS_SHOWN else ""
        output.paragraph(hit.text[:MAX_CHARS_SHOWN] + cut, indent="      ")
        if hit.path:
            hops = [
                f"{hop.title or hop.id} -> {' '.join(filter(None, (hop.relation, hop.entity)))}"
                for hop in hit.path
            ]
            output.line(output.Styled("      via " + "; ".join(hops), "dim"))
        if hit.evidence:
            cited = ", ".join(map(output.value, hit.evidence[:5]))
            output.line(output.Styled(f"      see {cited[:MAX_CHARS_SHOWN]}", "dim"))
