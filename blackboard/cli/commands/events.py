"""`blackboard watch`."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING

import click

from blackboard.cli import arguments, output
from blackboard.cli.commands.observations import format_value
from blackboard.cli.decorators import board_command, json_option
from blackboard.cli.output import Styled

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.events import Event


@board_command()
@click.argument("types", metavar="[TYPE]...", nargs=-1)
@arguments.subject_filter
@arguments.attribute_filter
@arguments.source_filter
@arguments.namespace_filter
@click.option("--after", metavar="CURSOR", help='A cursor or seq to start after, or "oldest".')
@click.option("--count", type=click.IntRange(min=1), metavar="N", help="Stop after N events.")
@json_option
async def watch(
    board: Board,
    types: tuple[str, ...],
    after: str | None,
    count: int | None,
    as_json: bool,
    **filters: str | None,
) -> None:
    """Print events as they happen: all, or those of a TYPE such as 'finding.*'."""
    start = int(after) if after and after.isascii() and after.isdigit() else after
    async with board.subscribe(*types, after=start, **filters) as events:
        if not as_json:
            output.notice(output.safe(f'Watching the board "{board.name}". Ctrl-C stops.'))
        seen = 0
        async for event in events:
            if as_json:
                output.json_line(event, flush=True)
            else:
                output.line(*_format_event(event))
            seen += 1
            if seen == count:
                return


def _format_event(event: Event) -> list[str | datetime | Styled]:
    style = output.state(event.type.rpartition(".")[2]).style
    parts: list[str | datetime | Styled] = [Styled(f"{event.seq:>6}  ", "dim")]
    parts += [Styled(event.time, "dim"), "  ", Styled(f"{event.type:<22}", style)]
    if event.erased:
        return [*parts, "(forgotten)"]
    facts = [event.subject, event.attribute]
    if event.type.startswith(("observation.", "finding.")) or event.value is not None:
        facts += ["=", format_value(event)]
    if event.confidence is not None:
        facts.append(f"({output.percent(event.confidence)})")
    if event.subject is None:
        facts.append(event.id)
    details = {name: event.more(name) for name in ("agent", "run", "reason")}
    facts += [f"{name}={fact}" for name, fact in details.items() if fact]
    if event.source and event.source != details["agent"]:
        facts.append(f"by {event.source}")
    return [*parts, " ".join(filter(None, facts))]
