"""What commands print: tables for people, JSON Lines for programs, notices on standard error.

Users' text is never interpreted as markup, and its control characters are shown as escapes.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

T = TypeVar("T")

# Controls, line separators, bidirectional overrides, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MAX_BUFFERED_ROWS = 500
_MAX_PADDED_WIDTH = 60
_MAX_CELL_CHARS = 300

STATE_STYLES = {
    state: style
    for style, states in {
        "green": "promoted done succeeded finished closed approved online active",
        "yellow": "waiting parked contested paused unknown half-open half_open retrying held",
        "red": "rejected dead failed open denied disabled",
        "cyan": "running",
        "dim": "outranked retracted expired revoked cancelled away",
    }.items()
    for state in states.split()
}


@dataclass(frozen=True)
class Styled:
    """A cell or a part of a line, with a rich style that shows on a terminal only."""

    content: Any
    style: str


class NumericText(str):
    """A text cell that is right-aligned like a number."""


def state(word: str | None) -> Styled:
    """A status or a state, in its usual colour."""
    return Styled(word, STATE_STYLES.get(word or "", ""))


def bar(fraction: float, style: str = "", *, width: int = 10) -> Styled:
    """A bar for a fraction from 0 to 1."""
    full, empty = "█░" if sys.stdout.encoding.lower().startswith("utf") else "#."
    filled = round(fraction * width)
    return Styled(full * filled + empty * (width - filled), style)


def percent(fraction: float) -> str:
    # Rounded down, so that a finding just short of its threshold never seems to have reached it.
    return f"{int(fraction * 100 + 1e-9)}%"


def percent_cell(fraction: float | None) -> NumericText | None:
    """A cell for a confidence or a reliability."""
    return None if fraction is None else NumericText(percent(fraction))


def size(total: float) -> NumericText:
    for unit in ("bytes", "KiB", "MiB"):
        if total < 1024:
            return NumericText(f"{total:.0f} {unit}")
        total /= 1024
    return NumericText(f"{total:.1f} GiB")


def safe(text: str) -> str:
    """The text on one line, with terminal control characters escaped."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def show(content: Any) -> str:
    """A cell as safe text. Floats are rounded, so format a user's value with `value`."""
    match content:
        case str():
            return safe(content)
        case Styled():
            return show(content.content)
        case None:
            return ""
        case bool():
            return "yes" if content else "no"
        case float():
            return f"{content:.2f}"
        case datetime():
            return content.astimezone().strftime("%Y-%m-%d %H:%M:%S")
        case list() | tuple():
            return ", ".join(map(show, content))
        case dict():
            return value(content)
    return safe(str(content))


def value(content: Any) -> str:
    """A user's JSON value, exactly. Text is quoted only if empty or padded with spaces."""
    if isinstance(content, str) and content and content == content.strip():
        return safe(content)
    return safe(json.dumps(content, ensure_ascii=False, default=str))


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.2g} s"


def console(*, stderr: bool = False) -> Console:
    from rich.console import Console

    class PlainConsole(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError

    return PlainConsole(stderr=stderr, markup=False, emoji=False, highlight=False)


def rich_text(*parts: Any) -> Text:
    from rich.text import Text

    return Text.assemble(*((show(p), p.style if isinstance(p, Styled) else "") for p in parts))


def line(*parts: Any) -> None:
    """Prints the parts as one line, and flushes it."""
    if sys.stdout.isatty() and any(isinstance(part, Styled) for part in parts):
        console().print(rich_text(*parts), soft_wrap=True)
    else:
        print("".join(map(show, parts)), flush=True)


def paragraph(text: str, *, indent: str = "") -> None:
    """Prints multi-line text, such as a traceback."""
    for part in text.splitlines():
        print(indent + safe(part.expandtabs()))


def notice(message: str) -> None:
    """Prints a message on standard error, so that it stays out of piped output."""
    print("\n".join(map(safe, message.split("\n"))), file=sys.stderr, flush=True)


def json_line(record: Any, *, flush: bool = False) -> None:
    """Prints a model, or any JSON, as one line of UTF-8."""
    from pydantic_core import to_json

    text = _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", to_json(record).decode())
    sys.stdout.buffer.write(text.encode() + b"\n")
    if flush or sys.stdout.line_buffering:
        sys.stdout.buffer.flush()


def result(record: Any, as_json: bool, *parts: Any) -> None:
    """Prints a command's result: the record as JSON, or the parts as a line."""
    if as_json:
        json_line(record)
    else:
        line(*parts)


def attributes(*names: str) -> dict[str, Callable[[Any], Any]]:
    """Columns for `listing` that show the attributes of the same names."""
    return {name: attrgetter(name) for name in names}


def fields(values: Mapping[str, Any]) -> None:
    """Prints one record, a field on each line. Empty fields are left out."""
    filled = {name: content for name, content in values.items() if show(content)}
    width = max(map(len, filled), default=0) + 2
    for name, content in filled.items():
        line(Styled(name.ljust(width), "dim"), content)


async def listing(
    records: AsyncIterable[T] | Iterable[T],
    columns: Mapping[str, Callable[[T], Any]],
    *,
    as_json: bool = False,
    empty: str = "",
) -> None:
    """Prints records as they come, as a table or as JSON Lines.

    `columns` maps each heading to the function that gives its cell. A short table leaves out a
    column with nothing in it. `empty` goes to standard error if there are no records.
    """
    total = 0
    first_rows: list[list[Any]] = []
    widths: list[int] = []
    async for record in _iterate(records):
        total += 1
        if as_json:
            json_line(record)
            continue
        row = [cell(record) for cell in columns.values()]
        if widths:
            print(_aligned(row, widths))
            continue
        first_rows.append(row)
        if total == _MAX_BUFFERED_ROWS:
            widths = _print_plain(list(columns), first_rows)
    if first_rows and not widths:
        table(list(columns), first_rows)
    if not total and empty and not as_json:
        notice(empty)


def table(headings: list[str], rows: list[list[Any]]) -> None:
    """Prints a short table: wrapped to fit a terminal, and a line for each row in a pipe."""
    used = [index for index in range(len(headings)) if any(show(row[index]) for row in rows)]
    headings, *rows = ([row[index] for index in used] for row in [headings, *rows])
    if not sys.stdout.isatty():
        _print_plain(headings, rows)
        return
    from rich.table import Table

    rich_table = Table(box=None, pad_edge=False, header_style="bold")
    for index, heading in enumerate(headings):
        numeric = any(_is_number(row[index]) for row in rows)
        rich_table.add_column(
            heading.upper(), justify="right" if numeric else "left", overflow="fold"
        )
    for row in rows:
        cells = [rich_text(cell) for cell in row]
        for cell in cells:
            cell.truncate(_MAX_CELL_CHARS, overflow="ellipsis")
        rich_table.add_row(*cells)
    console().print(rich_table)


async def _iterate(records: AsyncIterable[T] | Iterable[T]) -> AsyncIterator[T]:
    if isinstance(records, AsyncIterable):
        async for record in records:
            yield record
    else:
        for record in records:
            yield record


def _is_number(cell: Any) -> bool:
    return type(cell.content if isinstance(cell, Styled) else cell) in (int, float, NumericText)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _print_plain(headings: list[str], rows: list[list[Any]]) -> list[int]:
    rows = [[heading.upper() for heading in headings], *rows]
    widths = [
        min(_MAX_PADDED_WIDTH, max(_width(show(cell)) for cell in column))
        for column in zip(*rows, strict=True)
    ]
    for row in rows:
        print(_aligned(row, widths))
    return widths


def _aligned(row: list[Any], widths: list[int]) -> str:
    cells = []
    for cell, width in zip(row, widths, strict=True):
        text = show(cell)
        padding = " " * (width - _width(text))
        cells.append(padding + text if _is_number(cell) else text + padding)
    return "  ".join(cells).rstrip()


def log_to_stderr() -> None:
    """Logs warnings, and Blackboard's INFO messages, unless the user's code has set up logging."""
    import logging

    class SafeFormatter(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            # Indented, so that a line break in a user's text cannot pass for a new entry.
            return "\n  ".join(map(safe, super().format(record).split("\n")))

    if not logging.getLogger().handlers:
        handler = logging.StreamHandler()
        handler.setFormatter(SafeFormatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        logging.getLogger().addHandler(handler)
        logging.getLogger("blackboard").setLevel(logging.INFO)
