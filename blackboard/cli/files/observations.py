"""A file of observations, checked from end to end and held on disk until it is sent."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import tzinfo
from hashlib import blake2b
from typing import Any

from pydantic_core import to_json

from blackboard.cli import output
from blackboard.cli.files.cells import CellReader
from blackboard.cli.files.columns import Columns, RawRow
from blackboard.cli.files.delimited import read_delimited
from blackboard.cli.files.json_lines import is_json, read_json_lines
from blackboard.cli.files.lines import Lines
from blackboard.cli.files.text import name_of, open_text
from blackboard.cli.progress import progress
from blackboard.model.errors import InvalidInput
from blackboard.model.limits import Limits
from blackboard.model.operations.observations import ImportRow
from blackboard.model.values import digest, value_key

_FAULTS_NAMED = 10
_MARK_CHARS = 20


@dataclass(frozen=True)
class Reading:
    """What the user says about a file. All of it is optional."""

    encoding: str | None = None
    separator: str | None = None
    day_first: bool | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """For a field, the heading that the file has in place of its name."""
    defaults: Mapping[str, str] = field(default_factory=dict)
    """The source or attribute of rows that have none."""
    zone: tzinfo | None = None
    """Of the times that name none."""


class CheckedFile:
    """Rows that all passed. They rest in a temporary database, so memory does not grow with them.

    A row's mark comes from what it says and from how many equal rows came before it. So it is the
    same however the file was saved or named, and after rows were added around it.
    """

    def __init__(self, store: sqlite3.Connection, limits: Limits) -> None:
        self.rows = 0
        self._store = store
        self._limits = limits
        self._hash = blake2b(digest_size=16)
        store.execute("CREATE TABLE row (content TEXT, say TEXT, dated INTEGER, body BLOB)")

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    def add(self, fields: dict[str, Any]) -> None:
        row = ImportRow.parse(fields | {"mark": "-"}, self._limits)
        body = row.model_dump_json(exclude={"mark"}, exclude_defaults=True).encode()
        if len(body) > self._limits.message_bytes // 2:
            raise self._limits.exceeded(
                "message_bytes", f"sending it takes {2 * len(body):,} bytes"
            )
        say = [row.source, row.subject, row.attribute, row.refutes and value_key(row.value)]
        content = digest(body, _MARK_CHARS)
        self._store.execute(
            "INSERT INTO row VALUES (?, ?, ?, ?)",
            (content, digest(to_json(say), _MARK_CHARS), row.observed_at is not None, body),
        )
        self._hash.update(content.encode())
        self.rows += 1

    def batches(self) -> Iterator[list[dict[str, Any]]]:
        """The rows in order, as `ImportRow` takes them, in lists that each fit one request."""
        # An undated row that ends a source's say on a topic tells how things stand now, so it
        # counts anew in a later file: "up" on Monday, "down" on Tuesday, "up" on Wednesday.
        marked = self._store.execute(
            """
            SELECT content, nth, is_last AND NOT dated, body FROM (
                SELECT rowid AS place,
                    row_number() OVER (PARTITION BY content ORDER BY rowid) AS nth,
                    lead(rowid) OVER (PARTITION BY say ORDER BY rowid) IS NULL AS is_last
                FROM row
            ) JOIN row ON row.rowid = place ORDER BY place
            """
        )
        most_rows = min(500, self._limits.list_items, self._limits.writes_per_second)
        most_bytes = min(1 << 20, self._limits.message_bytes // 4)
        batch: list[dict[str, Any]] = []
        size = 0
        for content, nth, renewable, body in marked:
            if batch and (len(batch) == most_rows or size + len(body) > most_bytes):
                yield batch
                batch, size = [], 0
            mark = content if nth == 1 else f"{content}:{nth}"
            batch.append(json.loads(body) | {"mark": mark, "renewable": bool(renewable)})
            size += len(body)
        if batch:
            yield batch


@contextmanager
def checked_file(
    path: str | os.PathLike[str], reading: Reading, limits: Limits
) -> Iterator[CheckedFile]:
    """Reads all of the file. `InvalidInput` names the bad rows by line, if there are any."""
    required = {"source", "subject", "value"} - set(reading.defaults)
    columns = Columns(reading.columns, required)
    cells = CellReader({"attribute": "value", **reading.defaults}, reading.day_first, reading.zone)
    with closing(sqlite3.connect("")) as store:
        checked = CheckedFile(store, limits)
        faults: list[tuple[int, str]] = []
        bad_rows = 0
        try:
            for row in _raw_rows(path, reading, columns):
                try:
                    if row.fault:
                        raise ValueError(row.fault)
                    checked.add(cells.fields(row.cells))
                except ValueError as error:
                    bad_rows += 1
                    if bad_rows <= _FAULTS_NAMED:
                        faults.append((row.line, str(error).rstrip(".")))
            if faults:
                raise _refusal(name_of(path), faults, bad_rows, columns)
            if columns.ignored:
                output.notice(f"Not imported: {output.safe(columns.ignored_in_words())}.")
            if cells.assumed_utc:
                output.notice("Times without a zone are read as UTC. If wrong, pass --timezone.")
            yield checked
        except sqlite3.OperationalError as error:
            raise InvalidInput(
                f"{name_of(path)} does not fit in the temporary folder ({error}). "
                "Free some space, or set TMPDIR to a folder that has more."
            ) from None


def _raw_rows(path: str | os.PathLike[str], reading: Reading, columns: Columns) -> Iterator[RawRow]:
    with open_text(path, reading.encoding) as file:
        size = os.fstat(file.fileno()).st_size
        lines = Lines(file, name_of(path))
        rows = (
            read_json_lines(lines, columns)
            if reading.separator is None and is_json(lines)
            else read_delimited(lines, columns, reading.separator)
        )
        with progress("Checking", size) as report:
            for number, row in enumerate(rows):
                if number % 1000 == 0:
                    report(os.lseek(file.fileno(), 0, os.SEEK_CUR))
                yield row


def _refusal(
    name: str, faults: list[tuple[int, str]], bad_rows: int, columns: Columns
) -> InvalidInput:
    named = [f"line {line}: {output.safe(fault)}." for line, fault in faults]
    if bad_rows == 1:
        message = f"{name}, {named[0]} Nothing was imported."
    else:
        more = [f"…and {bad_rows - len(faults):,} more."] if bad_rows > len(faults) else []
        head = f"{name} has {bad_rows:,} bad rows. Nothing was imported."
        message = "\n  ".join([head, *named, *more])
    if columns.ignored and any(fault.startswith("it has no") for _, fault in faults):
        unknown = output.safe(columns.ignored_in_words())
        message += f"\nIt also has {unknown}: to use one, pass --column FIELD=NAME."
    return InvalidInput(message, line=faults[0][0], bad_rows=bad_rows)
