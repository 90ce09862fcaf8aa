"""`blackboard claims`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import click

from blackboard.cli import output
from blackboard.cli.decorators import board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board


@board_command()
@click.option("--state", type=click.Choice(["held", "expired", "done"]))
@click.option("--source", help="Only this agent's.")
@click.option("--reopen", metavar="KEY", help="Free this key, which is done, for a new claim.")
@json_option
async def claims(
    board: Board,
    state: Literal["held", "expired", "done"] | None,
    source: str | None,
    reopen: str | None,
    as_json: bool,
) -> None:
    """List the work that agents have claimed."""
    if reopen is not None:
        await board.reopen_claim(reopen)
        output.result({"reopened": reopen}, as_json, "Reopened.")
        return
    await output.listing(
        board.claims(state=state, source=source),
        {
            **output.attributes("key", "source"),
            "state": lambda claim: output.state(claim.state),
            "until": lambda claim: claim.until,
            "result": lambda claim: None if claim.result is None else output.value(claim.result),
        },
        as_json=as_json,
        empty="No claims.",
    )
