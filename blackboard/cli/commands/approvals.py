"""`blackboard approve` and `blackboard suppress`: what people allow runs to do."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from blackboard.cli import output
from blackboard.cli.arguments import read_value, typed_option
from blackboard.cli.declare import board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board


@board_command("Runs")
@click.argument("run", required=False)
@click.argument("approval", required=False)
@click.option("--deny", is_flag=True, help="Say no.")
@click.option("--reason")
@click.option("--value", help="Given to the run with the decision.")
@typed_option
@click.option("--digest", help="Decide only if the details still have this digest.")
@json_option
async def approve(
    board: Board,
    run: str | None,
    approval: str | None,
    deny: bool,
    reason: str | None,
    value: str | None,
    typed: bool,
    digest: str | None,
    as_json: bool,
) -> None:
    """List the pending approvals, or decide the one that is named."""
    if run is None or approval is None:
        if deny or (reason, value, digest) != (None, None, None):
            raise click.UsageError("To decide, name the run and the approval.")
        await output.listing(
            board.approvals(run),
            {
                "run": lambda asked: asked.run,
                "approval": lambda asked: asked.name,
                "from": lambda asked: asked.source,
                "expires": lambda asked: asked.expires,
                "digest": lambda asked: asked.digest,
                "details": lambda asked: output.value(asked.details),
            },
            as_json=as_json,
            empty="No approval is pending.",
        )
        return
    given = None if value is None else read_value(value, typed)
    decided = await board.decide(
        run, approval, approved=not deny, reason=reason, value=given, digest=digest
    )
    if as_json:
        output.json_line(decided)
    else:
        output.line(
            f'"{approval}" is ', output.state(decided.state), ": ", output.value(decided.details)
        )


@board_command("Runs")
@click.argument("addresses", nargs=-1, metavar="[ADDRESS]...")
@click.option("--reason")
@click.option("--remove", is_flag=True, help="Take them off the list.")
@json_option
async def suppress(
    board: Board, addresses: tuple[str, ...], reason: str | None, remove: bool, as_json: bool
) -> None:
    """Refuse all actions to addresses or domains. Without any, list those suppressed."""
    if not addresses and (remove or reason is not None):
        raise click.UsageError("Name an address or a domain.")
    if remove:
        for address in addresses:
            await board.unsuppress(address)
            output.notice(f"{address} is no longer suppressed.")
        return
    added = [await board.suppress(address, reason=reason) for address in addresses]
    await output.listing(
        added or board.suppressions(),
        {
            "address": lambda entry: entry.address or "(forgotten)",
            "reason": lambda entry: entry.reason,
            "by": lambda entry: entry.by,
            "since": lambda entry: entry.time,
        },
        as_json=as_json,
        empty="Nobody is suppressed.",
    )
