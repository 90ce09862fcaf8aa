"""`blackboard observe-set`, `observe-fields` and `get-fields`."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import arguments, output
from blackboard.cli.decorators import board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board

_confidence = click.option("--confidence", type=arguments.FRACTION, help="0.8 or 80%.")
_note = click.option("--note", help="The reasoning.")
_origin = click.option("--origin", help="Where the knowledge came from. One origin is one voice.")
_ttl = click.option("--ttl", type=arguments.DURATION, help="Let it expire after 90s, 15m, 7d.")


@board_command(name="observe-set")
@arguments.topic_arguments
@click.argument("items", metavar="[ITEM]...", nargs=-1)
@arguments.typed_option
@_confidence
@_note
@_origin
@arguments.given_option
@_ttl
@json_option
async def observe_set(
    board: Board,
    subject: str,
    attribute: str,
    items: tuple[str, ...],
    typed: bool,
    as_json: bool,
    **fields: Any,
) -> None:
    """Record all that you found, in place of your last list. No item means "found nothing".

    \b
    blackboard observe-set checkout depends_on payments stock
    blackboard observe-set --typed app.py issue '{"kind": "sql injection", "line": 10}'
    """
    values = [arguments.parse_value(item, typed) for item in items]
    added = await board.observe_set(subject, attribute, values, **fields)
    output.result(added, as_json, added.id)


@board_command(name="observe-fields")
@arguments.topic_arguments
@click.argument("obj", metavar="OBJECT", type=arguments.JSON)
@_confidence
@_note
@_origin
@arguments.given_option
@_ttl
@json_option
async def observe_fields(
    board: Board, subject: str, attribute: str, obj: Any, as_json: bool, **fields: Any
) -> None:
    """Record each field of a JSON object as ATTRIBUTE.FIELD, and print the observations' ids.

    \b
    blackboard observe-fields doc/9 invoice '{"total": 1200, "due": "2026-03-05"}'
    """
    for added in await board.observe_fields(subject, attribute, obj, **fields):
        output.result(added, as_json, added.id)


@board_command(name="get-fields")
@arguments.topic_arguments
@arguments.at_option
@json_option
async def get_fields(board: Board, subject: str, attribute: str, at: Any, as_json: bool) -> None:
    """Print an object's promoted fields, as JSON."""
    fields = await board.get_fields(subject, attribute, at=at)
    output.result(fields, as_json, json.dumps(fields, ensure_ascii=False))
