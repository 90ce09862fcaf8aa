"""Validates a whole file of observations, and buffers its rows on disk until they are sent."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import tzinfo
from hashlib import blake2b
from typing import Any

from pydantic_core import to_json

from blackboard.cli import output
from blackboard.cli.files.cells import CellReader
from blackboard.cli.files.columns import Columns, RawRow, by_source, is_empty
from blackboard.cli.files.delimited import read_delimited
from blackboard.cli.files.json_lines import is_json, read_json_lines
from blackboard.cli.files.lines import Lines
from blackboard.cli.files.text import display_name, open_text
from blackboard.cli.progress import progress
from blackboard.model.errors import InvalidInput
from blackboard.model.limits import Limits
from blackboard.model.operations.observations import ImportRow
from blackboard.model.values import digest, value_key

_MAX_ERRORS_SHOWN = 10
_MAX_SOURCES_SHOWN = 20
_DIGEST_CHARS = 20


@dataclass(frozen=True)
class ImportOptions:
    """How to read a file. Every option may be left out."""

    encoding: str | None = None
    separator: str | None = None
    day_first: bool | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """Maps a field to the heading that the file uses for it."""
    defaults: Mapping[str, str] = field(default_factory=dict)
    """The source or attribute of rows that have none."""
    zone: tzinfo | None = None
    """For times that have no zone."""
    wide: bool = False
    """Each column that is no field holds the values of one source."""
    skip_empty: bool = False
    skipped_columns: Sequence[str] = ()


class CheckedFile:
    """Valid rows, kept in a temporary database so that memory use does not grow with the file.

    A row's dedup key (`mark` on the wire) comes from its content and the number of equal rows
    before it. So it is the same however the file was saved or named, and after rows were added.
    """

    def __init__(self, store: sqlite3.Connection, limits: Limits) -> None:
        self.rows = 0
        self.empty = 0
        """How many rows were left out for having no value."""
        self._store = store
        self._limits = limits
        self._hash = blake2b(digest_size=16)
        store.execute("CREATE TABLE row (content, vote, dated, attribute, body, line)")

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    def add(self, fields: dict[str, Any], line: int) -> None:
        row = ImportRow.parse(fields | {"mark": "-"}, self._limits)
        row.reject_credentials()
        body = row.model_dump_json(exclude={"mark"}, exclude_defaults=True).encode()
        if len(body) > self._limits.message_bytes // 2:
            raise self._limits.exceeded(
                "message_bytes", f"sending it takes {2 * len(body):,} bytes"
            )
        vote = [row.source, row.subject, row.attribute, row.refutes and value_key(row.value)]
        content = digest(body, _DIGEST_CHARS)
        is_dated = row.observed_at is not None
        self._store.execute(
            "INSERT INTO row VALUES (?, ?, ?, ?, ?, ?)",
            (content, digest(to_json(vote), _DIGEST_CHARS), is_dated, row.attribute, body, line),
        )
        self._hash.update(content.encode())
        self.rows += 1

    def error(self, name: str, problems: list[tuple[int, str]], bad_rows: int) -> InvalidInput:
        """The error for rows that were found bad later, each given by its position from 0."""
        query = "SELECT line FROM row WHERE rowid = ?"
        errors = [
            (self._store.execute(query, (at + 1,)).fetchone()[0], problem.rstrip("."))
            for at, problem in problems[:_MAX_ERRORS_SHOWN]
        ]
        return bad_rows_error(display_name(name), errors, bad_rows, Columns({}, ()))

    def attributes(self) -> Iterator[str]:
        return (name for (name,) in self._store.execute("SELECT DISTINCT attribute FROM row"))

    def batches(self) -> Iterator[list[dict[str, Any]]]:
        """The rows in order, as `ImportRow` takes them, in lists that each fit one request."""
        # A source's last row on a topic, if undated, reports the current state, so a later file
        # may add it again: "up" on Monday, "down" on Tuesday, "up" on Wednesday.
        rows = self._store.execute(
            """
            SELECT content, nth, is_last AND NOT dated, body FROM (
                SELECT rowid AS position,
                    row_number() OVER (PARTITION BY content ORDER BY rowid) AS nth,
                    lead(rowid) OVER (PARTITION BY vote ORDER BY rowid) IS NULL AS is_last
                FROM row
            ) JOIN row ON row.rowid = position ORDER BY position
            """
        )
        max_rows = min(500, self._limits.list_items, self._limits.writes_per_second)
        max_bytes = min(1 << 20, self._limits.message_bytes // 4)
        batch: list[dict[str, Any]] = []
        size = 0
        for content, nth, renewable, body in rows:
            if batch and (len(batch) == max_rows or size + len(body) > max_bytes):
                yield batch
                batch, size = [], 0
            dedup_key = content if nth == 1 else f"{content}:{nth}"
            batch.append(json.loads(body) | {"mark": dedup_key, "renewable": bool(renewable)})
            size += len(body)
        if batch:
            yield batch


@contextmanager
def checked_file(
    path: str | os.PathLike[str], options: ImportOptions, limits: Limits
) -> Iterator[CheckedFile]:
    """Reads all of the file. `InvalidInput` names the bad rows by line, if there are any."""
    required = {"subject"} if options.wide else {"source", "subject", "value"} - {*options.defaults}
    columns = Columns(options.columns, required, wide=options.wide, skipped=options.skipped_columns)
    cells = CellReader({"attribute": "value", **options.defaults}, options.day_first, options.zone)
    with closing(sqlite3.connect("")) as store:
        checked = CheckedFile(store, limits)
        errors: list[tuple[int, str]] = []
        bad_rows = 0
        try:
            for row in raw_rows(path, options, columns):
                try:
                    if row.error:
                        raise ValueError(row.error)
                    if options.skip_empty and is_empty(row):
                        checked.empty += 1
                    else:
                        checked.add(cells.fields(row.cells), row.line)
                except ValueError as error:
                    bad_rows += 1
                    if bad_rows <= _MAX_ERRORS_SHOWN:
                        errors.append((row.line, str(error).rstrip(".")))
            if errors:
                raise bad_rows_error(display_name(path), errors, bad_rows, columns)
            if options.wide:
                _report_sources(display_name(path), list(columns.sources))
            if columns.ignored:
                output.notice(f"Not imported: {output.safe(columns.describe_ignored())}.")
            if cells.assumed_utc:
                output.notice("Times without a zone are read as UTC. If wrong, pass --timezone.")
            yield checked
        except sqlite3.OperationalError as error:
            raise InvalidInput(
                f"{display_name(path)} does not fit in the temporary folder ({error}). "
                "Free some space, or set TMPDIR to a folder that has more."
            ) from None


def raw_rows(
    path: str | os.PathLike[str], options: ImportOptions, columns: Columns
) -> Iterator[RawRow]:
    with open_text(path, options.encoding) as file:
        size = os.fstat(file.fileno()).st_size
        lines = Lines(file, display_name(path))
        rows = (
            read_json_lines(lines, columns)
            if options.separator is None and is_json(lines)
            else read_delimited(lines, columns, options.separator)
        )
        with progress("Checking", size) as report:
            for number, row in enumerate(rows):
                if number % 1000 == 0:
                    report(os.lseek(file.fileno(), 0, os.SEEK_CUR))
                if options.wide and not row.error:
                    yield from (each for each in by_source(row) if not is_empty(each))
                else:
                    yield row


def _report_sources(name: str, sources: list[str]) -> None:
    if not sources:
        raise InvalidInput(f"{name} has no column for a source. Head each with its source's name.")
    shown = ", ".join(sources[:_MAX_SOURCES_SHOWN]) + (", …" * (len(sources) > _MAX_SOURCES_SHOWN))
    output.notice(f"Sources: {output.safe(shown)}. To leave a column out, pass --skip-column.")


def bad_rows_error(
    name: str,
    errors: list[tuple[int, str]],
    bad_rows: int,
    columns: Columns,
    done: str = "imported",
) -> InvalidInput:
    named = [f"line {line}: {output.safe(error)}." for line, error in errors]
    if bad_rows == 1:
        message = f"{name}, {named[0]} Nothing was {done}."
    else:
        more = [f"…and {bad_rows - len(errors):,} more."] if bad_rows > len(errors) else []
        head = f"{name} has {bad_rows:,} bad rows. Nothing was {done}."
        message = "\n  ".join([head, *named, *more])
    if columns.ignored and any(error.startswith("it has no") for _, error in errors):
        unknown = output.safe(columns.describe_ignored())
        message += f"\nIt also has {unknown}: to use one, pass --column FIELD=NAME."
    if any(error == "it has no value" for _, error in errors):
        message += "\nTo leave out the rows that have no value, pass --skip-empty."
    return InvalidInput(message, line=errors[0][0], bad_rows=bad_rows)
