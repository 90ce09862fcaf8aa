"""`blackboard import`."""

from __future__ import annotations

import time
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import output
from blackboard.cli.arguments import ZONE
from blackboard.cli.declare import AS_OPERATOR, Target, command, json_option
from blackboard.cli.progress import progress
from blackboard.model.errors import BlackboardError, NotSettled, RateLimited

if TYPE_CHECKING:
    from blackboard.cli.files.observations import CheckedFile, Reading
    from blackboard.client.board import Board
    from blackboard.model.limits import Limits

_PATIENCE = 60


def _pairs(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    for pair in given:
        if not all(pair.partition("=")):
            raise click.BadParameter(f'"{pair}" is not FIELD=NAME, such as value=answer.')
    return dict(pair.split("=", 1) for pair in given)


def _one_character(ctx: click.Context, param: click.Parameter, given: str | None) -> str | None:
    given = "\t" if given in ("tab", "\\t") else given
    if given is not None and (len(given) != 1 or given in "\"'\r\n"):
        raise click.BadParameter('it must be one character, or "tab".')
    return given


@command("Write", "import", shared=AS_OPERATOR)
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
@click.option("--source", help="The source of rows that name none.")
@click.option("--attribute", help='The attribute of rows that name none. Else "value".')
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="FIELD=NAME",
    callback=_pairs,
    help="Take a field from the column of another name, as in value=answer.",
)
@click.option("--encoding", help="Needed only if the guess is wrong.")
@click.option("--separator", callback=_one_character, help="Needed only for an unusual one.")
@click.option(
    "--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2026."
)
@click.option("--timezone", type=ZONE, help="Of times that name none: Europe/Berlin. Else UTC.")
@click.option("--dry-run", is_flag=True, help="Only check the file; with --json, print its rows.")
@json_option
def import_file(
    target: Target,
    file: str,
    source: str | None,
    attribute: str | None,
    columns: dict[str, str],
    encoding: str | None,
    separator: str | None,
    dates: str | None,
    timezone: tzinfo | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Import observations from CSV, TSV or JSON Lines.

    FILE (- for standard input) has source, subject and value, and may have attribute, confidence,
    note, evidence, origin, group, cites, refutes, observed_at and ttl.

    Every row is checked before any is written, and a row that the board already has is skipped.
    The command returns when the rows have been weighed.
    """
    import anyio

    from blackboard.cli.files.observations import Reading, checked_file

    given = {"source": source, "attribute": attribute}
    defaults = {field: name for field, name in given.items() if name is not None}
    day_first = None if dates is None else dates == "day-first"
    reading = Reading(encoding, separator, day_first, columns, defaults, timezone)
    if dry_run:
        _check(file, reading, as_json)
        return
    # The file is read outside the event loop, where Ctrl-C can interrupt it.
    with checked_file(file, reading, anyio.run(_limits, target)) as checked:
        added = anyio.run(_import, target, checked)
    skipped = checked.rows - added
    if as_json:
        output.json_line({"added": added, "skipped": skipped})
    else:
        known = f" The board already had {output.count(skipped, 'row')}." if skipped else ""
        output.line(f"Imported {output.count(added, 'observation')}.{known}")


async def _limits(target: Target) -> Limits:
    async with target.connect() as board:
        # A token that may not import should hear so before a large file has been read.
        await _send(board, "none", [])
        return board._connection.welcome.limits


async def _import(target: Target, checked: CheckedFile) -> int:
    added = sent = 0
    async with target.connect() as board:
        try:
            with progress("Importing", checked.rows) as report:
                for batch in checked.batches():
                    added += await _send(board, checked.digest, batch)
                    sent += len(batch)
                    report(sent)
            await _await_weighing(board)
        except BlackboardError as error:
            error.add_note(
                f"At least {sent:,} of the {checked.rows:,} rows are on the board. "
                "Import the file again to go on: nothing is added twice."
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


async def _await_weighing(board: Board) -> None:
    """Waits for as long as the controller makes headway."""
    most = least = (await board.summary()).behind
    moved = time.monotonic()
    with progress("Weighing", most or None) as report:
        while True:
            try:
                return await board.settle(1, tasks=False)
            except NotSettled:
                behind = (await board.summary()).behind
                if behind != least:
                    least, moved = behind, time.monotonic()
                elif time.monotonic() - moved > (_PATIENCE if behind else 10 * _PATIENCE):
                    raise
                report(min(max(0, most - behind), 0.99 * most))


def _check(file: str, reading: Reading, as_json: bool) -> None:
    from blackboard.cli.files.observations import checked_file
    from blackboard.model.limits import Limits

    with checked_file(file, reading, Limits()) as checked:
        if not as_json:
            output.line(f"{output.count(checked.rows, 'row')} can be imported.")
            return
        for batch in checked.batches():
            for row in batch:
                del row["mark"], row["renewable"]
                output.json_line(row)
