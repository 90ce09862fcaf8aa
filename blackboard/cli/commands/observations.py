"""`blackboard observe`, `abstain`, `retract` and `observations`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import arguments, output
from blackboard.cli.decorators import board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.events import Event
    from blackboard.model.observations import Observation


@board_command()
@arguments.topic_arguments
@click.argument("value")
@arguments.typed_option
@click.option("--question", help="The topic's question. Answers then match in any wording.")
@click.option("--confidence", type=arguments.FRACTION, help="How sure you are: 0.8 or 80%.")
@click.option("--note", help="The reasoning.")
@click.option("--evidence", multiple=True, help="A link or a quotation. May be repeated.")
@click.option("--origin", help="Where the knowledge came from. One origin is one voice.")
@click.option("--cites", multiple=True, metavar="ID", help="An observation that this repeats.")
@arguments.given_option
@click.option("--refutes", is_flag=True, help="You have ruled this value out.")
@click.option("--observed-at", type=arguments.TIME, help="When it was true. Default: now.")
@click.option("--ttl", type=arguments.DURATION, help="Let it expire after 90s, 15m, 7d.")
@click.option("--namespace", help="Default: your own.")
@click.option("--idempotency-key", help="For 10 minutes, the same key adds nothing.")
@json_option
async def observe(
    board: Board,
    subject: str,
    attribute: str,
    value: str,
    typed: bool,
    as_json: bool,
    **fields: Any,
) -> None:
    """Record that a subject's attribute has a value, and print the observation's id.

    \b
    blackboard observe checkout/inc-42 root_cause dns --confidence 0.8 --name dns-probe
    blackboard observe --typed freezer celsius -- -18
    """
    added = await board.observe(subject, attribute, arguments.parse_value(value, typed), **fields)
    output.result(added, as_json, added.id)


@board_command()
@arguments.topic_arguments
@click.option("--note", help="Why you have no answer.")
@click.option("--question", help="The topic's question.")
@click.option("--namespace", help="Default: your own.")
@json_option
async def abstain(board: Board, subject: str, attribute: str, as_json: bool, **fields: Any) -> None:
    """Record that you looked, and have no answer."""
    added = await board.abstain(subject, attribute, **fields)
    output.result(added, as_json, added.id)


@board_command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@json_option
async def retract(board: Board, ids: tuple[str, ...], as_json: bool) -> None:
    """Withdraw observations. History keeps them."""
    for id in ids:
        obs = await board.retract(id)
        output.result(
            obs, as_json, f"Retracted {id}: {obs.subject} {obs.attribute} ", format_value(obs)
        )


@board_command()
@arguments.subject_filter
@arguments.attribute_filter
@arguments.source_filter
@arguments.namespace_filter
@click.option("--ended", is_flag=True, help="Also those that were retracted or have expired.")
@arguments.at_option
@json_option
async def observations(board: Board, as_json: bool, **filters: Any) -> None:
    """List what was observed, oldest first."""
    await output.listing(
        board.observations(**filters),
        {
            **output.attributes("id", "time", "source", "subject", "attribute"),
            "value": format_value,
            "confidence": lambda obs: output.percent_cell(obs.confidence),
            "ended": lambda obs: output.state(obs.ended),
            "note": lambda obs: obs.note,
        },
        as_json=as_json,
        empty="No observations.",
    )


def format_value(record: Observation | Event) -> str:
    if getattr(record, "kind", None) == "abstention":
        return "(abstains)"
    return ("not " if getattr(record, "refutes", False) else "") + output.value(record.value)
