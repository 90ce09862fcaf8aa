"""Reads CSV, TSV and similar tables. The header gives the separator and the table's start."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from blackboard.cli.files.columns import Columns, RawRow
from blackboard.cli.files.lines import MAX_LINE_CHARS, Lines
from blackboard.model.errors import InvalidInput

_SEPARATORS = ",\t;|，；^~\x1f "
_MAX_LINES_ABOVE_HEADER = 200
_FORMULA_TEXT = re.compile(r'="((?:[^"]|"")*)"')
_MARKDOWN_RULE = re.compile(r":?-{3,}:?")
_MATCHED_EXACTLY = {"source", "subject", "attribute", "origin"}
_BLANKS = " \t\n\xa0\u2007\u202f\u3000\ufeff\u200b\x1a"


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quote: str

    def reader(self, lines: Iterator[str], *, strict: bool = True) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            skipinitialspace=True,
            strict=strict,
        )

    def split(self, line: str) -> list[str]:
        try:
            return next(self.reader(iter([line]), strict=False), [])
        except csv.Error:
            return []

    def split_leniently(self, line: str) -> list[str] | None:
        """The cells of a line that breaks the quoting rules in an unambiguous way."""
        quote, end = re.escape(self.quote), rf"(?={re.escape(self.separator)}|$)"
        unpadded = re.sub(rf"(?<={quote}) +{end}", "", line)
        try:
            return next(self.reader(iter([unpadded])))
        except csv.Error:
            # Most programs that write tabs quote nothing, so there a quote is only a character.
            return line.split("\t") if self.separator == "\t" else None


def read_delimited(lines: Lines, columns: Columns, separator: str | None) -> Iterator[RawRow]:
    csv.field_size_limit(MAX_LINE_CHARS)
    dialect, headings = _find_header(lines, columns, separator)
    try:
        fields = columns.assign(headings)
    except ValueError as error:
        raise InvalidInput(f"{lines.name}, line {lines.number}: the column {error}.") from None
    in_percent = any(
        field == "confidence" and "%" in heading
        for field, heading in zip(fields, headings, strict=True)
    )
    unnamed = [index for index, heading in enumerate(headings) if not heading.strip(_BLANKS)]
    last_named = max(set(range(len(headings))) - set(unnamed))
    header = [_cleaned(heading).casefold() for heading in headings]
    needed = 1 + max(at for at, field in enumerate(fields) if columns.is_needed(field))
    for line, cells in _records(lines, dialect):
        if cells is None:
            problem = "a quote is not closed, or text follows it; double each quote inside a cell"
            yield RawRow(line, {}, problem)
            continue
        cells = [_cleaned(cell) for cell in cells]
        if _is_non_data_row(cells, header, needed):
            continue
        if any(cells[last_named + 1 :]):
            problem = (
                f"it has more cells than the header's {last_named + 1}; "
                f'put quotes around a cell that holds "{dialect.separator}"'
            )
            yield RawRow(line, {}, problem)
            continue
        for index in unnamed:
            if index < len(cells) and cells[index]:
                columns.ignored[f"column {index + 1}"] = None
        row = {field: cell for field, cell in zip(fields, cells, strict=False) if field and cell}
        for name in row.keys() & _MATCHED_EXACTLY:
            row[name] = row[name].replace("\xa0", " ")  # A no-break space looks like a space.
        if in_percent and row.get("confidence", "")[-1:].isdigit():
            row["confidence"] += "%"
        yield RawRow(line, row)


def _find_header(
    lines: Lines, columns: Columns, separator: str | None
) -> tuple[_Dialect, list[str]]:
    nearest: tuple[int, list[str], list[str]] | None = None
    for line in islice(filter(str.strip, lines), _MAX_LINES_ABOVE_HEADER):
        for candidate in separator or _SEPARATORS:
            dialect = _Dialect(candidate, "'" if line.lstrip().startswith("'") else '"')
            headings = dialect.split(line[:100_000])
            missing = columns.missing(headings)
            # With spaces as separators, a title that mentions the columns would look like a header.
            is_prose = candidate == " " and not separator and not _are_names(headings, columns)
            if not missing and not is_prose and len(headings) > columns.is_wide:
                return dialect, headings
            if candidate != " " and (nearest is None or len(missing) < len(nearest[2])):
                nearest = lines.number, headings, missing
    if nearest is None:
        raise InvalidInput(f"{lines.name} is empty.")
    number, headings, missing = nearest
    if not missing:
        raise InvalidInput(f"{lines.name} has no column for a source.", line=number)
    found = ", ".join(heading.strip()[:40] for heading in headings[:20])
    example = "subject=item." if columns.is_wide else "value=answer."
    if not columns.is_wide and "source" in missing and "value" in missing:
        example += " If each source has a column, pass --wide."
    raise InvalidInput(
        f"{lines.name} has no header with {' and '.join(f'“{name}”' for name in missing)}; "
        f"line {number} has: {found}. Name the columns {', '.join(columns.required)} in a line "
        f"above the rows, or say which is which, as in --column {example}",
        line=number,
    )


def _are_names(headings: list[str], columns: Columns) -> bool:
    return all(
        re.fullmatch(r"#|\w*", heading) and (columns.field_of(heading) or len(heading) < 2)
        for heading in headings
    )


def _records(lines: Lines, dialect: _Dialect) -> Iterator[tuple[int, list[str] | None]]:
    """Each record with the line that it starts on; None if it cannot be split."""
    reader = dialect.reader(lines)
    while True:
        line = lines.number + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield line, dialect.split_leniently(lines.last) if lines.number == line else None


def _cleaned(cell: str) -> str:
    cell = cell.strip(_BLANKS)
    # ="007" is how a spreadsheet is told to keep the zeros.
    if cell.startswith('="') and (formula := _FORMULA_TEXT.fullmatch(cell)):
        return formula[1].replace('""', '"')
    return cell


def _is_non_data_row(cells: list[str], header: list[str], needed: int) -> bool:
    """A blank row, a comment, a Markdown rule, or the header again where files were joined."""
    filled = [cell for cell in cells if cell]
    if not filled or (len(filled) == 1 < len(header) and cells[0].startswith(("#", "```"))):
        return True
    # A comment may hold separators. With the cells of a row, it is one: "# 1 fan" is a name.
    if (
        header[0] == "source"
        and cells[0].startswith("# ")
        and not needed <= len(cells) <= len(header)
    ):
        return True
    if filled[0][0] in ":-" and all(map(_MARKDOWN_RULE.fullmatch, filled)):
        return True
    return cells[0].casefold() == header[0] and [cell.casefold() for cell in cells] == header
