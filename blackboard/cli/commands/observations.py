"""`blackboard observe`, `retract`, `observations` and `watch`."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import arguments, output
from blackboard.cli.declare import board_command, json_option
from blackboard.cli.output import Styled

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.events import Event
    from blackboard.model.observations import Observation

_source_filter = click.option("--source", help="Only what this source wrote.")
_namespace_filter = click.option("--namespace", help="Only this namespace.")


@board_command("Write")
@click.argument("subject")
@click.argument("attribute")
@click.argument("value")
@arguments.typed_option
@click.option("--confidence", type=arguments.SHARE, help="How sure you are: 0.8 or 80%.")
@click.option("--note", help="The reasoning.")
@click.option("--evidence", multiple=True, help="A link or a quotation. May be repeated.")
@click.option("--origin", help="Where the knowledge came from. One origin is one voice.")
@click.option("--cites", multiple=True, metavar="ID", help="An observation that this repeats.")
@click.option("--refutes", is_flag=True, help="You have ruled this value out.")
@click.option("--observed-at", type=arguments.TIME, help="When it was so. Else now.")
@click.option("--ttl", type=arguments.DURATION, help="Let it expire after 90s, 15m, 7d.")
@click.option("--namespace", help="Else your own.")
@click.option("--idempotency-key", help="For 10 minutes, the same key adds nothing.")
@json_option
async def observe(
    board: Board, subject: str, attribute: str, value: str, typed: bool, as_json: bool, **more: Any
) -> None:
    """Say that a subject's attribute has a value, and print the observation's id.

    \b
    blackboard observe checkout/inc-42 root_cause dns --confidence 0.8 --name dns-probe
    blackboard observe --typed freezer celsius -- -18
    """
    made = await board.observe(subject, attribute, arguments.read_value(value, typed), **more)
    if as_json:
        output.json_line(made)
    else:
        output.line(made.id)


@board_command("Write")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@json_option
async def retract(board: Board, ids: tuple[str, ...], as_json: bool) -> None:
    """Withdraw observations. History keeps them."""
    for id in ids:
        gone = await board.retract(id)
        if as_json:
            output.json_line(gone)
        else:
            output.line(f"Retracted {id}: {gone.subject} {gone.attribute} ", _said(gone))


@board_command("Read")
@arguments.subject_filter
@arguments.attribute_filter
@_source_filter
@_namespace_filter
@click.option("--ended", is_flag=True, help="Also those that were retracted or have expired.")
@arguments.at_option
@json_option
async def observations(board: Board, as_json: bool, **filters: Any) -> None:
    """List what was observed, oldest first."""
    await output.listing(
        board.observations(**filters),
        {
            "id": lambda said: said.id,
            "time": lambda said: said.time,
            "source": lambda said: said.source,
            "subject": lambda said: said.subject,
            "attribute": lambda said: said.attribute,
            "value": _said,
            "confidence": lambda said: output.share(said.confidence),
            "ended": lambda said: output.state(said.ended),
            "note": lambda said: said.note,
        },
        as_json=as_json,
        empty="No observations.",
    )


def _said(record: Observation | Event) -> str:
    return ("not " if getattr(record, "refutes", False) else "") + output.value(record.value)


@board_command("Read")
@click.argument("types", metavar="[TYPE]...", nargs=-1)
@arguments.subject_filter
@arguments.attribute_filter
@_source_filter
@_namespace_filter
@click.option("--after", metavar="CURSOR", help="Start after this cursor or seq; 0 for the start.")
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
                output.line(*_described(event))
            seen += 1
            if seen == count:
                return


def _described(event: Event) -> list[str | datetime | Styled]:
    style = output.state(event.type.rpartition(".")[2]).style
    parts: list[str | datetime | Styled] = [Styled(f"{event.seq:>6}  ", "dim")]
    parts += [Styled(event.time, "dim"), "  ", Styled(f"{event.type:<22}", style)]
    if event.erased:
        return [*parts, "(forgotten)"]
    facts = [event.subject, event.attribute]
    if event.type.startswith(("observation.", "finding.")) or event.value is not None:
        facts += ["=", _said(event)]
    if event.confidence is not None:
        facts.append(f"({output.percent(event.confidence)})")
    if event.subject is None:
        facts.append(event.id)
    told = {name: event.more(name) for name in ("agent", "run", "reason")}
    facts += [f"{name}={fact}" for name, fact in told.items() if fact]
    if event.source and event.source != told["agent"]:
        facts.append(f"by {event.source}")
    return [*parts, " ".join(filter(None, facts))]
