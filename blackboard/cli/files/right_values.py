"""Reads a file of right values, as `import` reads one of observations."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from blackboard.cli import output
from blackboard.cli.files.cells import CellReader
from blackboard.cli.files.columns import Columns, RawRow, is_empty
from blackboard.cli.files.observations import ImportOptions, bad_rows_error, raw_rows
from blackboard.cli.files.text import display_name
from blackboard.model.errors import InvalidInput
from blackboard.model.operations.labels import RightValue

_MAX_ERRORS_SHOWN = 10
_REQUIRED = ("subject", "value")


@dataclass
class RightValues:
    name: str
    done: str
    """What the command does, as in "Nothing was labelled"."""
    rows: list[dict[str, Any]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    empty: int = 0
    """How many rows were left out for having no value."""

    @contextmanager
    def naming_lines(self) -> Iterator[None]:
        """Turns an error about a row into one about its line."""
        try:
            yield
        except InvalidInput as error:
            details = error.details
            if "problem" not in details or "written" in details:
                raise
            problem = details["problem"].rstrip(".")
            if "other" in details:
                problem += f"; the first is on line {self.lines[details['other']]}"
            errors = [(self.lines[details["index"]], problem)]
            raise bad_rows_error(self.name, errors, 1, Columns({}, ()), self.done) from None


def read_right_values(path: str, options: ImportOptions, done: str) -> RightValues:
    """Reads all of the file. `InvalidInput` names the bad rows by line, if there are any."""
    found, columns = RightValues(display_name(path), done), Columns(options.columns, _REQUIRED)
    cells = CellReader({"source": "-", "attribute": "value", **options.defaults}, None, None)
    errors: list[tuple[int, str]] = []
    for row in raw_rows(path, options, columns):
        if options.skip_empty and not row.error and is_empty(row):
            found.empty += 1
            continue
        try:
            found.rows.append(_fields(row, cells))
            found.lines.append(row.line)
        except ValueError as error:
            errors.append((row.line, str(error).rstrip(".")))
    if errors:
        raise bad_rows_error(found.name, errors[:_MAX_ERRORS_SHOWN], len(errors), columns, done)
    if not found.rows:
        raise InvalidInput(f"{found.name} has no right values. Nothing was {done}.")
    if columns.ignored:
        output.notice(f"Not read: {output.safe(columns.describe_ignored())}.")
    if found.empty:
        output.notice(f"Left out {output.count(found.empty, 'row')} with no value.")
    return found


def _fields(row: RawRow, cells: CellReader) -> dict[str, Any]:
    if row.error:
        raise ValueError(row.error)
    if is_empty(row):
        raise ValueError("it has no value")
    fields = cells.fields({k: v for k, v in row.cells.items() if k in RightValue.model_fields})
    del fields["source"]
    RightValue.parse(fields)
    return fields
