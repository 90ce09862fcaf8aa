"""`blackboard approve` and `suppress`, and the subcommands of `runs` that change a run."""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING

import click

from blackboard.cli import output
from blackboard.cli.arguments import DURATION, parse_value, typed_option
from blackboard.cli.commands.runs.queries import run_argument, runs
from blackboard.cli.decorators import board_command, json_option
from blackboard.model.errors import InvalidInput, VersionMismatch

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.runs import RunSummary


def _print_state(run: RunSummary) -> None:
    output.line(f'Run "{run.id}" is ', output.state(run.state), ".")


@board_command(runs)
@run_argument
@click.argument("action")
@click.option("--succeeded/--failed", default=None, help="What the destination shows.")
@click.option("--result", help="What the run gets as the action's result.")
@typed_option
@click.option("--reason")
async def resolve(
    board: Board,
    run: str,
    action: str,
    succeeded: bool | None,
    result: str | None,
    typed: bool,
    reason: str | None,
) -> None:
    """Record how an unknown action ended.

    One that failed may be sent again. On a success, --failed records a bounce: it is not resent.
    """
    if succeeded is None:
        raise click.UsageError("Give --succeeded or --failed.")
    resolved = await board.resolve_action(
        run,
        action,
        succeeded=succeeded,
        result=None if result is None else parse_value(result, typed),
        reason=reason,
    )
    again = "may be" if resolved.state == "failed" and not resolved.amended else "will not be"
    output.line(f'"{action}" has ', output.state(resolved.state), f", and {again} sent again.")


@board_command(runs)
@run_argument
@click.argument("signal_name", metavar="SIGNAL")
@click.argument("value", required=False)
@typed_option
async def signal(board: Board, run: str, signal_name: str, value: str | None, typed: bool) -> None:
    """Send a run a value that it is waiting for, or will wait for."""
    await board.signal(run, signal_name, None if value is None else parse_value(value, typed))
    _print_state(await board.run_summary(run))


@board_command(runs)
@run_argument
async def pause(board: Board, run: str) -> None:
    """Pause a run before its next step, action or record."""
    _print_state(await board.pause(run))


@board_command(runs)
@run_argument
async def resume(board: Board, run: str) -> None:
    """Resume a paused run."""
    _print_state(await board.resume(run))


@board_command(runs)
@run_argument
@click.option("--reason")
async def cancel(board: Board, run: str, reason: str | None) -> None:
    """End a run permanently."""
    _print_state(await board.cancel(run, reason=reason))


@board_command(runs)
@run_argument
@click.argument("version", type=int)
@click.argument("new_id")
async def fork(board: Board, run: str, version: int, new_id: str) -> None:
    """Make a new run from a checkpoint. What was sent stays sent."""
    _print_state(await board.fork(run, version, new_id))


@board_command(runs)
@run_argument
async def delete(board: Board, run: str) -> None:
    """Erase a finished or cancelled run, with its ledger."""
    await board.delete_run(run)
    output.line(f'Run "{run}" is deleted.')


@board_command(runs)
@click.option("--older-than", type=DURATION, required=True, help="Such as 30d.")
@click.option("--dry-run", is_flag=True, help="Only count them.")
async def prune(board: Board, older_than: float, dry_run: bool) -> None:
    """Delete the runs that ended long ago. What was sent is not sent again."""
    runs = output.count(await board.delete_runs(older_than=older_than, dry_run=dry_run), "run")
    output.line(f"Would delete {runs}." if dry_run else f"Deleted {runs}.")


async def _confirmed_digest(board: Board, run: str, name: str, deny: bool) -> str | None:
    """The pending request's digest. If the person may have read other details, they confirm."""
    requests = [each async for each in board.approvals(run, None) if each.name == name]
    pending = {each.digest: each for each in requests if each.state == "pending"}
    if not pending:
        return requests[0].digest if requests else None
    if all(each.digest == requests[0].digest for each in requests):
        return requests[0].digest
    choices = [
        (digest, json.dumps(each.details, ensure_ascii=False)) for digest, each in pending.items()
    ]
    problem = f'Run "{run}" has asked for "{name}" with different details.'
    if not sys.stdin.isatty():
        options = "; ".join(f"--digest {digest} for {details}" for digest, details in choices)
        raise VersionMismatch(f"{problem} Read what is pending, and pass {options}")
    output.notice(problem)
    for digest, details in choices:
        if click.confirm(output.safe(f"{'Deny' if deny else 'Approve'} {details}?"), err=True):
            return digest
    raise InvalidInput("Nothing was decided.")


@board_command(runs)
@run_argument
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--revoke", is_flag=True, help="Take the grant back.")
@json_option
async def grant(
    board: Board, run: str, names: tuple[str, ...], revoke: bool, as_json: bool
) -> None:
    """Let other agents enter and read a run, or show who may."""
    if revoke and not names:
        raise click.UsageError("Give the NAME whose grant to revoke.")
    for name in names:
        await (board.revoke_run if revoke else board.grant_run)(run, name)
    access = await board.run_access(run)
    output.result(
        access,
        as_json,
        f'Run "{run}" ',
        f"belongs to {access.owner}" if access.owner else "has no owner",
        f", and is shared with {', '.join(access.members)}." if access.members else ".",
        f" It is private to {', '.join(access.private)}." if access.private else "",
    )


@board_command()
@click.argument("run", required=False)
@click.argument("approval", required=False)
@click.option("--deny", is_flag=True, help="Deny it.")
@click.option("--reason")
@click.option("--value", help="Passed to the run with the decision.")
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
    """List the pending approvals, or decide the one that is named.

    If the run has asked under this name with other details too, it shows the details and asks.
    """
    if run is None or approval is None:
        if deny or (reason, value, digest) != (None, None, None):
            raise click.UsageError("To decide, name the run and the approval.")
        await output.listing(
            board.approvals(run),
            {
                "run": lambda request: request.run,
                "approval": lambda request: request.name,
                "from": lambda request: request.source,
                "expires": lambda request: request.expires,
                "digest": lambda request: request.digest,
                "details": lambda request: output.value(request.details),
            },
            as_json=as_json,
            empty="No approval is pending.",
        )
        return
    parsed = None if value is None else parse_value(value, typed)
    digest = digest or await _confirmed_digest(board, run, approval, deny)
    decided = await board.decide(
        run, approval, approved=not deny, reason=reason, value=parsed, digest=digest
    )
    state, details = output.state(decided.state), output.value(decided.details)
    output.result(decided, as_json, f'"{approval}" is ', state, ": ", details)


@board_command()
@click.argument("addresses", nargs=-1, metavar="[ADDRESS]...")
@click.option("--reason")
@click.option("--remove", is_flag=True, help="Stop suppressing them.")
@json_option
async def suppress(
    board: Board, addresses: tuple[str, ...], reason: str | None, remove: bool, as_json: bool
) -> None:
    """Block all actions to addresses or domains. Without any, list those suppressed."""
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
            **output.attributes("reason", "by"),
            "since": lambda entry: entry.time,
        },
        as_json=as_json,
        empty="Nobody is suppressed.",
    )
