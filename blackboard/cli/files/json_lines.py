"""Reads JSON Lines, and the same objects in an array or spread over several lines."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice

from blackboard.cli.files.columns import Columns, RawRow
from blackboard.cli.files.lines import MAX_LINE_CHARS, Lines
from blackboard.cli.parsers import parse_json_object

_BETWEEN_OBJECTS = re.compile(r"(?:[\s,\[\]\x1a\x1e]+|(?:#|//|```)[^\n]*)*")
_BRACE_OR_STRING = re.compile(r'[{}]|"[^"\\]*(?:\\.[^"\\]*)*"')


def is_json(lines: Lines) -> bool:
    start = "".join(line[:10_000] for line in islice(filter(str.strip, lines), 50))
    lines.rewind()
    return start.startswith("{", _skip(start, 0)) or bool(re.fullmatch(r"\s*\[\s*\]\s*", start))


def read_json_lines(lines: Lines, columns: Columns) -> Iterator[RawRow]:
    assign: Callable[[tuple[str, ...]], list[str | None]] = lru_cache(256)(columns.assign)
    for line, text in object_texts(lines):
        try:
            members = parse_json_object(text)
        except ValueError as error:
            yield RawRow(line, {}, f"it {error}")
            continue
        try:
            fields = zip(assign(tuple(members)), members.values(), strict=True)
        except ValueError as error:
            yield RawRow(line, {}, f"the key {error}")
            continue
        yield RawRow(line, {field: member for field, member in fields if field})


def _skip(text: str, position: int) -> int:
    between = _BETWEEN_OBJECTS.match(text, position)
    return between.end() if between else position


def object_texts(lines: Lines) -> Iterator[tuple[int, str]]:
    """The text of each outermost object, with its first line. Broken text is passed on as it is."""
    parts: list[str] = []
    depth = first_line = first_character = 0
    for text in lines:
        # An unindented object starts a new row, so a truncated line affects no other row.
        truncated = text.startswith('{"') and not "".join(parts[-1:]).rstrip().endswith(("[", ":"))
        if depth and (truncated or lines.characters - first_character > MAX_LINE_CHARS):
            yield first_line, "".join(parts)
            parts, depth = [], 0
        if not depth and _is_one_object(text):
            yield lines.number, text
            continue
        position = 0
        while depth or (position := _skip(text, position)) < len(text):
            if not depth:
                first_line, first_character = lines.number, lines.characters
                if text[position] != "{":
                    yield first_line, text[position:]
                    break
            end, depth = _scan(text, position, depth)
            parts.append(text[position:end])
            if depth:
                break
            yield first_line, "".join(parts)
            parts, position = [], end
    if depth:
        yield first_line, "".join(parts)


def _is_one_object(text: str) -> bool:
    try:
        return text.startswith("{") and isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _scan(text: str, position: int, depth: int) -> tuple[int, int]:
    """Where the open object ends in this line, and how deep it is there."""
    for token in _BRACE_OR_STRING.finditer(text, position):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if not depth:
            return token.end(), 0
    return len(text), depth
