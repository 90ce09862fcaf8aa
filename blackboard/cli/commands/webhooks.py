"""`blackboard webhook add`, `list` and `remove`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from blackboard.cli import output
from blackboard.cli.decorators import AS_OPERATOR, CommandGroup, board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board

webhook = CommandGroup("webhook", "Send events to an HTTP address, such as Slack.", default="list")


@board_command(webhook, shared=AS_OPERATOR)
@click.argument("address", metavar="URL")
@click.argument("types", metavar="[TYPE]...", nargs=-1)
@click.option("--after", type=int, metavar="SEQ", help="Start after this event. Default: now.")
@json_option
async def add(
    board: Board, address: str, types: tuple[str, ...], after: int | None, as_json: bool
) -> None:
    """Send events to URL: all, or those of a TYPE such as 'conflict.*'.

    Prints the secret that verifies the signatures. It is shown this once. A URL of - is read
    from standard input, which keeps it out of the shell's history.
    """
    url = sys.stdin.readline().strip() if address == "-" else address
    added = await board.add_webhook(url, *types, after=after)
    if not as_json:
        output.notice(f"Added {added.id}. Its secret is shown this once:")
    output.result(added, as_json, added.secret)


@board_command(webhook, "list", shared=AS_OPERATOR)
@json_option
async def list_webhooks(board: Board, as_json: bool) -> None:
    """List the webhooks, with their progress and last errors. (The default.)"""
    await output.listing(
        board.webhooks(),
        {
            **output.attributes("id", "url"),
            "types": lambda webhook: webhook.types or "(all)",
            "state": lambda webhook: output.state(webhook.state),
            **output.attributes("after", "delivered"),
            "missed": lambda webhook: webhook.missed or None,
            "retry": lambda webhook: webhook.retry_at,
            **output.attributes("error"),
        },
        as_json=as_json,
        empty='No webhooks. Add one with "blackboard webhook add URL TYPE...".',
    )


@board_command(webhook, shared=AS_OPERATOR)
@click.argument("id")
async def remove(board: Board, id: str) -> None:
    """Remove a webhook. What it has not sent yet is never sent."""
    await board.remove_webhook(id)
    output.line(f"Removed {id}.")
