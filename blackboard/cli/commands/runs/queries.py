"""The subcommands of `blackboard runs` that only read."""

from __future__ import annotations

import sys
from collections.abc import AsyncIterator, Callable, Mapping
from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import output
from blackboard.cli.decorators import CommandGroup, board_command, json_option

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.runs import ActionState, RunState, StageResult


runs = CommandGroup(
    "runs", "List runs, read their reports and ledgers, control them.", default="list"
)
run_argument = click.argument("run")
csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a spreadsheet.")


def _require_one_format(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise click.UsageError("Give --json or --csv, not both.")


def _write_csv(text: str) -> None:
    # As bytes, so that no platform changes the line ends. On a terminal, escape users' text.
    if sys.stdout.isatty():
        output.paragraph(text)
    else:
        sys.stdout.buffer.write(text.encode())


async def _print_csv(
    records: AsyncIterator[Any], columns: Mapping[str, Callable[[Any], Any]]
) -> None:
    from blackboard.model.reports import csv_row

    # The heading waits for the first page, so that an error prints nothing.
    heading = csv_row(columns)
    async for record in records:
        _write_csv(heading + csv_row(cell(record) for cell in columns.values()))
        heading = ""
    _write_csv(heading)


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
            **output.attributes("source", "stage", "steps", "records", "actions", "updated"),
            "why": lambda run: run.error or run.waiting_for,
        },
        as_json=as_json,
        empty="No runs.",
    )


@board_command(runs)
@run_argument
@json_option
async def show(board: Board, run: str, as_json: bool) -> None:
    """Show a run's state and progress."""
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
    _require_one_format(as_json, as_csv)
    run_report = await board.report(run)
    if as_json:
        output.json_line(run_report)
    elif as_csv:
        _write_csv(run_report.to_csv())
    else:
        for line in run_report.lines():
            output.line(line)


def _stage_column(stage: str, cell: Callable[[StageResult], Any]) -> Callable[[Any], Any]:
    return lambda record: cell(record.stages[stage]) if stage in record.stages else None


@board_command(runs)
@run_argument
@json_option
@csv_option
async def records(board: Board, run: str, as_json: bool, as_csv: bool) -> None:
    """List a run's records, with each stage's outcome."""
    _require_one_format(as_json, as_csv)
    stages = [] if as_json else [stage.name for stage in (await board.report(run)).stages]
    if as_csv:
        columns = output.attributes("id", "aliases", "data")
        for stage in stages:
            for name, cell in output.attributes("outcome", "error", "result", "evidence").items():
                columns[f"{stage} {name}"] = _stage_column(stage, cell)
        await _print_csv(board.records(run), columns)
        return
    outcomes = {
        f"at {stage}": _stage_column(
            stage, lambda result: result.outcome or f"failed: {result.error}"
        )
        for stage in stages
    }
    await output.listing(
        board.records(run), output.attributes("id") | outcomes, as_json=as_json, empty="No records."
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
    _require_one_format(as_json, as_csv)
    columns = output.attributes(
        "run", "name", "state", "to", "attempts", "status_code", "error", "retry_at"
    )
    if as_csv:
        more = output.attributes("key", "result", "duplicated", "amended", "started", "updated")
        await _print_csv(board.actions(run, state), columns | more)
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
        output.attributes("version", "time", "stage", "goal", "decisions"),
        as_json=as_json,
        empty="No checkpoints.",
    )
