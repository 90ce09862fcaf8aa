"""`blackboard import`."""

from __future__ import annotations

import time
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import output
from blackboard.cli.arguments import TIMEZONE
from blackboard.cli.decorators import AS_OPERATOR, Target, command, json_option
from blackboard.cli.progress import progress
from blackboard.model.errors import BlackboardError, NotSettled, RateLimited

if TYPE_CHECKING:
    from blackboard.cli.files.choices import ChoiceMatcher
    from blackboard.cli.files.observations import CheckedFile, ImportOptions
    from blackboard.client.board import Board
    from blackboard.model.limits import Limits

_STALL_TIMEOUT = 60


def parse_columns(
    ctx: click.Context, param: click.Parameter, values: tuple[str, ...]
) -> dict[str, str]:
    for pair in values:
        if not all(pair.partition("=")):
            raise click.BadParameter(f'"{pair}" is not FIELD=NAME, such as value=answer.')
    return dict(pair.split("=", 1) for pair in values)


def parse_separator(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    value = "\t" if value in ("tab", "\\t") else value
    if value is not None and (len(value) != 1 or value in "\"'\r\n"):
        raise click.BadParameter('it must be one character, or "tab".')
    return value


@command(name="import", shared=AS_OPERATOR)
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
@click.option("--source", help="The source for rows that have none.")
@click.option("--attribute", help='The attribute for rows that have none. Default: "value".')
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="FIELD=NAME",
    callback=parse_columns,
    help="Read a field from a column with another name, as in value=answer.",
)
@click.option("--wide", is_flag=True, help="The table has one column for each source.")
@click.option("--skip-empty", is_flag=True, help="Leave out the rows that have no value.")
@click.option(
    "--skip-column", "skipped_columns", multiple=True, metavar="NAME", help="Leave out a column."
)
@click.option("--encoding", help="The file's encoding. Default: detected.")
@click.option(
    "--separator", callback=parse_separator, help="The cell separator. Default: detected."
)
@click.option(
    "--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2026."
)
@click.option(
    "--timezone", type=TIMEZONE, help="For times without one: Europe/Berlin. Default: UTC."
)
@click.option("--dry-run", is_flag=True, help="Only check the file; with --json, print its rows.")
@json_option
def import_file(
    target: Target,
    file: str,
    source: str | None,
    attribute: str | None,
    columns: dict[str, str],
    wide: bool,
    skip_empty: bool,
    skipped_columns: tuple[str, ...],
    encoding: str | None,
    separator: str | None,
    dates: str | None,
    timezone: tzinfo | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Import observations from CSV, TSV or JSON Lines.

    FILE (- for standard input) has source, subject and value, and may have attribute, confidence,
    note, evidence, origin, group, cites, refutes, observed_at, ttl and question. A row with items,
    a JSON array, in place of value is its source's whole list.

    Every row is checked before any is written, and a row that was imported before is skipped.
    The command returns when the findings include the rows.
    """
    import anyio

    from blackboard.cli.files.choices import ChoiceMatcher
    from blackboard.cli.files.observations import ImportOptions, checked_file

    if wide and source is not None:
        raise click.UsageError("--wide takes the sources from the header, so leave out --source.")
    values = {"source": source, "attribute": attribute}
    defaults = {field: name for field, name in values.items() if name is not None}
    day_first = None if dates is None else dates == "day-first"
    options = ImportOptions(
        encoding,
        separator,
        day_first,
        columns,
        defaults,
        timezone,
        wide,
        skip_empty,
        skipped_columns,
    )
    if dry_run:
        _dry_run(file, options, as_json)
        return
    choices = ChoiceMatcher()
    # The file is read outside the event loop, where Ctrl-C can interrupt it.
    with checked_file(file, options, anyio.run(_limits, target)) as checked:
        added = anyio.run(_import, target, checked, choices, file)
    skipped = checked.rows - added
    known = f" Skipped {output.count(skipped, 'row')} imported before." if skipped else ""
    message = f"Imported {output.count(added, 'observation')}.{known}"
    counts = {"added": added, "skipped": skipped}
    if skip_empty:
        counts["empty"] = checked.empty
        message += _describe_empty(checked)
    if choices.rejected:
        counts["rejected"] = choices.rejected
        message += " " + output.safe(choices.describe_rejected())
    output.result(counts, as_json, message)


def _describe_empty(checked: CheckedFile) -> str:
    return f" Left out {output.count(checked.empty, 'row')} with no value." if checked.empty else ""


async def _limits(target: Target) -> Limits:
    async with target.connect() as board:
        # A token that may not import should fail before a large file is read.
        await _send(board, "none", [])
        return board._connection.welcome.limits


async def _require_fit(board: Board, checked: CheckedFile, file: str) -> None:
    from blackboard.cli.files.schemas import fit_rows

    problems: list[tuple[int, str]] = []
    bad_rows = before = 0
    for batch in checked.batches():
        misfits = await fit_rows(board, batch)
        problems = problems or [(before + each.index, each.message) for each in misfits]
        bad_rows, before = bad_rows + len(misfits), before + len(batch)
    if problems:
        raise checked.error(file, problems, bad_rows)


async def _import(target: Target, checked: CheckedFile, choices: ChoiceMatcher, file: str) -> int:
    from blackboard.cli.files.schemas import fit_rows, has_schemas

    added = sent = 0
    async with target.connect() as board:
        await choices.load(board, checked.attributes())
        if is_typed := await has_schemas(board):
            await _require_fit(board, checked, file)
        try:
            with progress("Importing", checked.rows) as report:
                for batch in checked.batches():
                    choices.match(batch)
                    if is_typed:
                        await fit_rows(board, batch)
                    added += await _send(board, checked.digest, batch)
                    sent += len(batch)
                    report(sent)
            await wait_for_controller(board)
        except BlackboardError as error:
            error.add_note(
                f"At least {sent:,} of the {checked.rows:,} rows are on the board. "
                "Import the file again to continue: nothing is added twice."
            )
            raise
    return added


async def _send(board: Board, file: str, rows: list[dict[str, Any]]) -> int:
    import anyio

    from blackboard.model.operations.observations import ImportObservations

    while True:
        try:
            return (await board._call(ImportObservations.of(file=file, rows=rows))).added
        except RateLimited as error:
            await anyio.sleep(error.details.get("retry_after", 0.1))


async def wait_for_controller(board: Board) -> None:
    """Waits until the controller has caught up, for as long as it makes progress."""
    initial_lag = last_lag = (await board.summary()).behind
    last_progress = time.monotonic()
    with progress("Processing", initial_lag or None) as report:
        while True:
            try:
                return await board.settle(1, tasks=False)
            except NotSettled:
                behind = (await board.summary()).behind
                if behind != last_lag:
                    last_lag, last_progress = behind, time.monotonic()
                elif time.monotonic() - last_progress > (
                    _STALL_TIMEOUT if behind else 10 * _STALL_TIMEOUT
                ):
                    raise
                report(min(max(0, initial_lag - behind), 0.99 * initial_lag))


def _dry_run(file: str, options: ImportOptions, as_json: bool) -> None:
    from blackboard.cli.files.observations import checked_file
    from blackboard.model.limits import Limits

    with checked_file(file, options, Limits()) as checked:
        if not as_json:
            output.line(
                f"{output.count(checked.rows, 'row')} can be imported.{_describe_empty(checked)}"
            )
            return
        if checked.empty:
            output.notice(_describe_empty(checked).strip())
        for batch in checked.batches():
            for row in batch:
                del row["mark"], row["renewable"]
                if row.pop("kind", None) == "set":
                    row["items"] = row.pop("value")
                output.json_line(row)
