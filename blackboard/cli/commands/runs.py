"""`blackboard runs`: reading runs, and steering them."""

from __future__ import annotations

import sys
from collections.abc import AsyncIterator, Callable, Mapping
from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import output
from blackboard.cli.arguments import read_value, typed_option
from blackboard.cli.declare import board_command, group, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.runs import ActionState, RunState, RunSummary, StageResult

runs = group(
    "Runs", "runs", "List runs, read their reports and ledgers, steer them.", default="list"
)

run_argument = click.argument("run")
csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a spreadsheet.")

Columns = Mapping[str, Callable[[Any], Any]]


def _fields(*names: str) -> dict[str, Callable[[Any], Any]]:
    from operator import attrgetter

    return {name: attrgetter(name) for name in names}


def _one_format(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise click.UsageError("Give --json or --csv, not both.")


def _write_csv(text: str) -> None:
    # As bytes, so that no platform changes the line ends. A terminal must not obey users' text.
    if sys.stdout.isatty():
        output.paragraph(text)
    else:
        sys.stdout.buffer.write(text.encode())


async def _csv(records: AsyncIterator[Any], columns: Columns) -> None:
    from blackboard.model.reports import csv_row

    # The heading waits for the first page, so that a refusal prints nothing.
    heading = csv_row(columns)
    async for record in records:
        _write_csv(heading + csv_row(cell(record) for cell in columns.values()))
        heading = ""
    _write_csv(heading)


def _tell_state(run: RunSummary) -> None:
    output.line(f'Run "{run.id}" is ', output.state(run.state), ".")


@board_command(runs, "list")
@click.option(
    "--state",
    type=click.Choice(["running", "waiting", "open", "paused", "failed", "finished", "cancelled"]),
)
@click.option("--id", metavar="PATTERN", help="Only runs whose id matches, such as 'leads/*'.")
@json_option
async def list_runs(board: Board, state: RunState | None, id: str | None, as_json: bool) -> None:
    """List runs, newest first."""
    await output.listing(
        board.runs(state, id=id),
        {
            "id": lambda run: run.id,
            "state": lambda run: output.state(run.state),
            **_fields("source", "stage", "steps", "records", "actions", "updated"),
            "why": lambda run: run.error or run.waiting_for,
        },
        as_json=as_json,
        empty="No runs.",
    )


@board_command(runs)
@run_argument
@json_option
async def show(board: Board, run: str, as_json: bool) -> None:
    """Show where a run stands."""
    summary = await board.run_summary(run)
    if as_json:
        return output.json_line(summary)
    shown = {name.replace("_", " "): content for name, content in summary if content}
    return output.fields({**shown, "state": output.state(summary.state)})


@board_command(runs)
@run_argument
@json_option
@csv_option
async def report(board: Board, run: str, as_json: bool, as_csv: bool) -> None:
    """Count a run's records and actions."""
    _one_format(as_json, as_csv)
    counted = await board.report(run)
    if as_json:
        output.json_line(counted)
    elif as_csv:
        _write_csv(counted.to_csv())
    else:
        for line in counted.lines():
            output.line(line)


def _passed(stage: str, tell: Callable[[StageResult], Any]) -> Callable[[Any], Any]:
    return lambda record: tell(record.stages[stage]) if stage in record.stages else None


@board_command(runs)
@run_argument
@json_option
@csv_option
async def records(board: Board, run: str, as_json: bool, as_csv: bool) -> None:
    """List a run's records, with each stage's outcome."""
    _one_format(as_json, as_csv)
    stages = [] if as_json else [stage.name for stage in (await board.report(run)).stages]
    if as_csv:
        columns = _fields("id", "aliases", "data")
        for stage in stages:
            for name, tell in _fields("outcome", "error", "result", "evidence").items():
                columns[f"{stage} {name}"] = _passed(stage, tell)
        await _csv(board.records(run), columns)
        return
    outcomes = {
        f"at {stage}": _passed(stage, lambda passed: passed.outcome or f"failed: {passed.error}")
        for stage in stages
    }
    await output.listing(
        board.records(run), _fields("id") | outcomes, as_json=as_json, empty="No records."
    )


@board_command(runs)
@click.argument("run", required=False)
@click.option("--state", type=click.Choice(["running", "succeeded", "failed", "unknown"]))
@json_option
@csv_option
async def ledger(
    board: Board, run: str | None, state: ActionState | None, as_json: bool, as_csv: bool
) -> None:
    """List the actions of a run, or of all runs."""
    _one_format(as_json, as_csv)
    columns = _fields("run", "name", "state", "to", "attempts", "status_code", "error", "retry_at")
    if as_csv:
        more = _fields("key", "result", "duplicated", "amended", "started", "updated")
        await _csv(board.actions(run, state), columns | more)
        return
    columns["state"] = lambda action: output.state(action.state)
    columns["flag"] = lambda action: "second receipt" if action.duplicated else None
    if run is not None:
        del columns["run"]
    await output.listing(board.actions(run, state), columns, as_json=as_json, empty="No actions.")


@board_command(runs)
@run_argument
@json_option
async def checkpoints(board: Board, run: str, as_json: bool) -> None:
    """List the checkpoints that a run has kept."""
    await output.listing(
        board.checkpoints(run),
        _fields("version", "time", "stage", "goal", "decisions"),
        as_json=as_json,
        empty="No checkpoints.",
    )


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
    """Say how an unknown action ended.

    One that failed may be sent again. On a success, --failed records a bounce: it is not resent.
    """
    if succeeded is None:
        raise click.UsageError("Give --succeeded or --failed.")
    resolved = await board.resolve_action(
        run,
        action,
        succeeded=succeeded,
        result=None if result is None else read_value(result, typed),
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
    """Give a run the value that it waits for, or will."""
    await board.signal(run, signal_name, None if value is None else read_value(value, typed))
    _tell_state(await board.run_summary(run))


@board_command(runs)
@run_argument
async def pause(board: Board, run: str) -> None:
    """Hold a run before its next step, action or record."""
    _tell_state(await board.pause(run))


@board_command(runs)
@run_argument
async def resume(board: Board, run: str) -> None:
    """Let a paused run go on."""
    _tell_state(await board.resume(run))


@board_command(runs)
@run_argument
@click.option("--reason")
async def cancel(board: Board, run: str, reason: str | None) -> None:
    """End a run for good."""
    _tell_state(await board.cancel(run, reason=reason))


@board_command(runs)
@run_argument
@click.argument("version", type=int)
@click.argument("new_id")
async def fork(board: Board, run: str, version: int, new_id: str) -> None:
    """Make a new run from a checkpoint. What was sent stays sent."""
    _tell_state(await board.fork(run, version, new_id))


@board_command(runs)
@run_argument
async def delete(board: Board, run: str) -> None:
    """Erase a finished or cancelled run, with its ledger."""
    await board.delete_run(run)
    output.line(f'Run "{run}" is deleted.')
