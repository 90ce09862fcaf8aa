"""`blackboard label`, `unlabel` and `audit`."""

from __future__ import annotations

import csv
import io
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import output
from blackboard.cli.commands.imports import parse_columns, parse_separator, wait_for_controller
from blackboard.cli.decorators import Target, board_command, command, json_option

if TYPE_CHECKING:
    from blackboard.cli.files.right_values import RightValues
    from blackboard.client.board import Board

_FILE_OPTIONS = (
    click.argument("file", type=click.Path(allow_dash=True, readable=False)),
    click.option("--attribute", help='The attribute for rows that have none. Default: "value".'),
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="FIELD=NAME",
        callback=parse_columns,
        help="Read a field from a column with another name, as in value=truth.",
    ),
    click.option("--skip-empty", is_flag=True, help="Leave out the rows that have no value."),
    click.option("--encoding", help="The file's encoding. Default: detected."),
    click.option(
        "--separator", callback=parse_separator, help="The cell separator. Default: detected."
    ),
)


def right_values_file(body: Callable[..., Any]) -> Callable[..., Any]:
    """Passes the keywords of `read_file` to the command."""
    for option in reversed(_FILE_OPTIONS):
        body = option(body)
    return body


def read_file(done: str, *, file: str, attribute: str | None, **options: Any) -> RightValues:
    """Call it outside the event loop, where Ctrl-C can interrupt it."""
    from blackboard.cli.files.observations import ImportOptions
    from blackboard.cli.files.right_values import read_right_values

    defaults = {} if attribute is None else {"attribute": attribute}
    return read_right_values(file, ImportOptions(defaults=defaults, **options), done)


@command()
@right_values_file
@json_option
def label(target: Target, as_json: bool, **options: Any) -> None:
    """Give the board known right values, to learn from.

    FILE (- for standard input) has subject and value, and may have attribute. It is read as import
    reads it, and every row is checked before any is stored. Unlike a ruling, a label does not set
    its topic's value. The command returns when the board has learned from the labels.
    """
    import anyio

    values = read_file("labelled", **options)

    async def send() -> None:
        async with target.connect() as board:
            with values.naming_lines():
                labels = await board.label_many(values.rows)
            await wait_for_controller(board)
        audits = sum(each.is_audit for each in labels)
        drawn = f", {audits:,} of them drawn for an audit" if audits else ""
        message = f"Labelled {output.count(len(labels), 'topic')}{drawn}."
        output.result({"labelled": len(labels), "audits": audits}, as_json, message)

    anyio.run(send)


@board_command()
@click.argument("subject")
@click.argument("attribute", default="value")
async def unlabel(board: Board, subject: str, attribute: str) -> None:
    """Remove a topic's label."""
    await board.unlabel(subject, attribute)
    output.line(f"Removed the label of {subject} {attribute}.")


@board_command()
@click.argument("attribute", default="value")
@click.option("--count", type=int, default=200, show_default=True, help="How many to draw.")
@json_option
async def audit(board: Board, attribute: str, count: int, as_json: bool) -> None:
    """Draw topics at random, as a CSV file for a person to fill in.

    Give every row its right value, and pass the file to blackboard label. It does not show the
    board's values, so that they sway nobody; --json prints the whole topics.
    """
    topics = await board.audit(attribute, count)
    if len(topics) < count:
        output.notice(f"Only {output.count(len(topics), 'topic was', 'topics were')} left to draw.")
    if as_json:
        for topic in topics:
            output.json_line(topic)
        return
    text = io.StringIO()
    headings = ["subject", "attribute", *["question"] * any(each.question for each in topics)]
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*headings, "value"])
    writer.writerows([*(getattr(topic, name) for name in headings), ""] for topic in topics)
    if sys.stdout.isatty():
        output.paragraph(text.getvalue())
    else:
        sys.stdout.buffer.write(text.getvalue().encode())
