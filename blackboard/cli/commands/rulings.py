"""`blackboard ruling`, `merge` and `unmerge`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from blackboard.cli import arguments, output
from blackboard.cli.decorators import board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board


@board_command()
@arguments.topic_arguments
@click.argument("value", required=False)
@arguments.typed_option
@click.option("--reason", help="The reason. Required for a ruling.")
@click.option("--withdraw", is_flag=True, help="Let the evidence decide the topic again.")
@click.option("--if-version", type=int, help="Fail if the topic has changed since this version.")
@json_option
async def ruling(
    board: Board,
    subject: str,
    attribute: str,
    value: str | None,
    typed: bool,
    reason: str | None,
    withdraw: bool,
    if_version: int | None,
    as_json: bool,
) -> None:
    """Decide a topic, whatever its evidence, or withdraw that decision.

    \b
    blackboard ruling checkout/inc-42 root_cause dns --reason "Seen in the resolver's log"
    blackboard ruling checkout/inc-42 root_cause --withdraw
    """
    if withdraw:
        if value is not None or if_version is not None:
            raise click.UsageError("--withdraw takes no VALUE and no --if-version.")
        await board.withdraw_ruling(subject, attribute, reason=reason)
    elif value is None or reason is None:
        raise click.UsageError("Give a VALUE and --reason, or --withdraw.")
    else:
        ruled = arguments.parse_value(value, typed)
        created = await board.make_ruling(
            subject, attribute, ruled, reason=reason, if_version=if_version
        )
        if as_json:
            output.json_line(created)
            return
    topic = await board.topic(subject, attribute)
    output.result(topic, as_json, topic.why)


@board_command()
@arguments.topic_arguments
@click.argument("values", metavar="VALUE...", nargs=-1, required=True)
@click.option("--into", help="The wording to show. Default: the first VALUE.")
@arguments.typed_option
@json_option
async def merge(
    board: Board,
    subject: str,
    attribute: str,
    values: tuple[str, ...],
    into: str | None,
    typed: bool,
    as_json: bool,
) -> None:
    """Count several wordings on a topic as one value."""
    parsed = [arguments.parse_value(value, typed) for value in values]
    shown = parsed[0] if into is None else arguments.parse_value(into, typed)
    topic = await board.merge(subject, attribute, parsed, into=shown)
    output.result(topic, as_json, topic.why)


@board_command()
@arguments.topic_arguments
@click.argument("values", metavar="[VALUE]...", nargs=-1)
@arguments.typed_option
@json_option
async def unmerge(
    board: Board, subject: str, attribute: str, values: tuple[str, ...], typed: bool, as_json: bool
) -> None:
    """Separate merged wordings: these, or all on the topic."""
    parsed = [arguments.parse_value(value, typed) for value in values]
    topic = await board.unmerge(subject, attribute, parsed)
    output.result(topic, as_json, topic.why)
