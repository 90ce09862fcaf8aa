"""`blackboard alias`, `unalias` and `aliases`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from blackboard.cli import output
from blackboard.cli.decorators import board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board

_subject_option = click.option("--subject", help="The subject that stands for another.")
_attribute_option = click.option("--attribute", help="Or the attribute.")


def _require_one(subject: str | None, attribute: str | None) -> None:
    if (subject is None) == (attribute is None):
        raise click.UsageError("Give either --subject or --attribute.")


@board_command()
@_subject_option
@_attribute_option
@click.option("--into", required=True, help="The name to show.")
@json_option
async def alias(
    board: Board, subject: str | None, attribute: str | None, into: str, as_json: bool
) -> None:
    """Join two subjects or two attributes, in old and new observations.

    \b
    blackboard alias --subject checkout-svc --into "Checkout service"
    blackboard alias --attribute cause --into root_cause
    """
    _require_one(subject, attribute)
    added = await board.alias(subject=subject, attribute=attribute, into=into)
    output.result(added, as_json, f'The {added.kind} "{added.name}" now means "{added.into}".')


@board_command()
@_subject_option
@_attribute_option
@json_option
async def unalias(board: Board, subject: str | None, attribute: str | None, as_json: bool) -> None:
    """Remove an alias. What was written under that name returns to it."""
    _require_one(subject, attribute)
    await board.unalias(subject=subject, attribute=attribute)
    removed = {"subject": subject, "attribute": attribute}
    output.result(removed, as_json, f'"{subject or attribute}" is a name of its own again.')


@board_command()
@json_option
async def aliases(board: Board, as_json: bool) -> None:
    """List the names that stand for others."""
    found = [each async for each in board.aliases()]
    if as_json:
        for each in found:
            output.json_line(each)
    elif found:
        rows = [[each.kind, each.name, each.into, each.by] for each in found]
        output.table(["kind", "name", "into", "by"], rows)
    else:
        output.notice("The board has no aliases.")
