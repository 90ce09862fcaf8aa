"""`blackboard findings`, `dependants`, `topic`, `get`, `conflicts` and `sources`."""

from __future__ import annotations

from collections.abc import AsyncIterator
from datetime import datetime
from typing import TYPE_CHECKING

import click

from blackboard.cli import output
from blackboard.cli.arguments import at_option, attribute_filter, subject_filter
from blackboard.cli.decorators import board_command, json_option
from blackboard.cli.output import Styled
from blackboard.model.errors import NotFound

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.findings import Finding, Status, Topic

_MAX_OBSERVATIONS_SHOWN = 10

# An imported file without the column has the attribute "value".
_attribute_argument = click.argument("attribute", default="value")


@board_command()
@subject_filter
@attribute_filter
@click.option("--status", type=click.Choice(["candidate", "promoted", "outranked", "rejected"]))
@click.option("--best", is_flag=True, help="Only the leader of each topic.")
@at_option
@json_option
async def findings(
    board: Board,
    subject: str | None,
    attribute: str | None,
    status: Status | None,
    best: bool,
    at: int | datetime | None,
    as_json: bool,
) -> None:
    """List the values that were observed, with the confidence in each."""
    found = board.findings(subject=subject, attribute=attribute, status=status, best=best, at=at)
    await _list_findings(found, as_json)


@board_command()
@click.argument("finding", metavar="ID")
@json_option
async def dependants(board: Board, finding: str, as_json: bool) -> None:
    """List the findings that rest on a finding."""
    await _list_findings(board.dependants(finding), as_json)


async def _list_findings(found: AsyncIterator[Finding], as_json: bool) -> None:
    await output.listing(
        found,
        {
            **output.attributes("subject", "attribute"),
            "value": lambda finding: output.value(finding.value),
            "confidence": lambda finding: output.percent_cell(finding.confidence),
            "voices": lambda finding: finding.voices,
            "status": lambda finding: output.state(finding.status),
        },
        as_json=as_json,
        empty="No findings.",
    )


@board_command()
@click.argument("subject")
@_attribute_argument
@at_option
@json_option
async def topic(
    board: Board, subject: str, attribute: str, at: int | datetime | None, as_json: bool
) -> None:
    """Show a topic's findings and observations, and explain its status."""
    found = await board.topic(subject, attribute, at=at)
    if as_json:
        output.json_line(found)
    else:
        _print_topic(found)


def _print_topic(topic: Topic) -> None:
    output.line(Styled(topic.subject, "bold"), "  ", Styled(topic.attribute, "bold"))
    if topic.question is not None:
        output.line(Styled(topic.question, "dim"))
    output.line(topic.why)
    for finding in topic.findings:
        output.line()
        _print_finding(finding)
    if topic.abstentions:
        output.line()
    for obs in topic.abstentions[:_MAX_OBSERVATIONS_SHOWN]:
        said = output.value(obs.value) if obs.kind == "value" else obs.note
        output.line(
            obs.source, " abstains", f": {said}" if said else "", Styled(f"  {obs.id}", "dim")
        )
    for pair in topic.similar:
        output.line()
        output.line("Perhaps the same: ", " and ".join(map(output.value, pair)), ".")


def _print_finding(finding: Finding) -> None:
    output.line(
        output.bar(finding.confidence, output.state(finding.status).style),
        f" {output.percent(finding.confidence):>4}  ",
        Styled(output.value(finding.value), "bold"),
        "  ",
        output.state(finding.status),
        f", {output.count(finding.voices, 'voice')}",
        Styled(f"  {finding.id}", "dim"),
    )
    shown = finding.observations[:_MAX_OBSERVATIONS_SHOWN]
    echoes = {id for voice in finding.by_voice for id in voice.echoes}
    width = max((len(obs.source) for obs in shown), default=0)
    for obs in shown:
        verb = "rules it out" if obs.refutes else "repeats it" if obs.id in echoes else "says so"
        if finding.matched and not obs.refutes and obs.value != finding.value:
            verb = f"{'repeats it as' if obs.id in echoes else 'says'} {output.value(obs.value)}"
        if not set(obs.given).isdisjoint(finding.fallen):
            verb += ", on a fallen premise"
        confidence = "" if obs.confidence is None else f" ({output.percent(obs.confidence)})"
        note = f": {obs.note}" if obs.note else ""
        output.line(
            "  ", obs.source.ljust(width), " ", verb, confidence, note, Styled(f"  {obs.id}", "dim")
        )
    if more := finding.observations_for + finding.observations_against - len(shown):
        output.line(Styled(f"  and {more:,} more", "dim"))


@board_command()
@click.argument("subject")
@_attribute_argument
@json_option
async def get(board: Board, subject: str, attribute: str, as_json: bool) -> None:
    """Print a topic's promoted value. Fails if it has none."""
    missing = object()
    value = await board.get(subject, attribute, missing)
    if value is missing:
        raise NotFound(output.safe((await board.topic(subject, attribute)).why))
    output.result(value, as_json, output.value(value))


@board_command()
@subject_filter
@attribute_filter
@at_option
@json_option
async def conflicts(
    board: Board,
    subject: str | None,
    attribute: str | None,
    at: int | datetime | None,
    as_json: bool,
) -> None:
    """List the topics on which sources disagree."""
    await output.listing(
        board.conflicts(subject=subject, attribute=attribute, at=at),
        {**output.attributes("subject", "attribute"), "rivals": _rivals},
        as_json=as_json,
        empty="No conflicts.",
    )


def _rivals(topic: Topic) -> str:
    leading = [
        f"{output.value(finding.value)} ({output.percent(finding.confidence)}, "
        f"{output.count(finding.voices, 'voice')})"
        for finding in topic.findings[:3]
    ]
    more = len(topic.findings) - len(leading)
    return " vs ".join(leading) + (f", and {more:,} more" if more else "")


@board_command()
@json_option
async def sources(board: Board, as_json: bool) -> None:
    """List the sources, with the reliability that the board has learned."""
    await output.listing(
        board.sources(),
        {
            "source": lambda source: source.name,
            "reliability": lambda source: output.percent_cell(source.reliability),
            "checked": lambda source: round(source.checked),
            "thought right": lambda source: round(source.right),
            "may copy": lambda source: source.copies,
            "version": lambda source: source.version,
            "state": lambda source: "muted" if source.muted else None,
        },
        as_json=as_json,
        empty="No source has a reliability yet.",
    )
