"""Reads memories from Markdown, text and JSON Lines files. Each cites its file and lines."""

import io
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from blackboard.cli.files.json_lines import object_texts
from blackboard.cli.files.lines import Lines
from blackboard.cli.files.passages import passages
from blackboard.cli.files.text import display_name, open_text, read_text
from blackboard.cli.parsers import parse_json_object
from blackboard.model.errors import InvalidInput
from blackboard.model.values import fold_text, value_key

MARKDOWN = (".md", ".markdown", ".mdx")
JSON_LINES = (".jsonl", ".ndjson", ".json")
SUFFIXES = (*MARKDOWN, *JSON_LINES, ".txt", ".text", ".rst")

_MAX_TITLE_CHARS = 200


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def files_in(path: Path) -> list[Path]:
    """The file itself, or the files of known kinds under a folder, leaving out hidden ones."""
    if not path.is_dir():
        return [path]
    found = sorted(
        file
        for file in path.rglob("*")
        if suffix_of(file) in SUFFIXES
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    )
    if not found:
        raise InvalidInput(f"The folder {path} has no file that ends in {', '.join(SUFFIXES)}.")
    return found


def key_prefix(path: Path) -> str:
    """A passage's key is this plus its number. It has the full path, since file names repeat."""
    return f"{_printable(path.resolve().as_posix())}#"


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def read_memories(path: Path, encoding: str | None) -> Iterator[tuple[int, dict[str, Any]]]:
    """Keywords for `remember`, each with its first line."""
    name, suffix = _printable(display_name(path)), suffix_of(path)
    if suffix in JSON_LINES:
        with open_text(path, encoding) as file:
            yield from _rows(Lines(file, name))
        return
    text = read_text(path, encoding).rstrip("\x1a")
    if suffix not in SUFFIXES and re.match(r'\s*\{\s*"', text):
        yield from _rows(Lines(io.StringIO(text), name))
        return
    for passage in passages(text, markdown=suffix in MARKDOWN or str(path) == "-"):
        first, last = passage.first_line, passage.last_line
        *outer, title = [heading[:_MAX_TITLE_CHARS] for heading in passage.headings] or [""]
        fields = {
            "text": passage.text,
            "title": title or None,
            "entities": [heading for heading in outer if heading],
            "evidence": [f"{name}:{first}" + (f"-{last}" if last > first else "")],
        }
        yield first, fields


def _rows(lines: Lines) -> Iterator[tuple[int, dict[str, Any]]]:
    seen: Counter[str] = Counter()
    for line, text in object_texts(lines):
        try:
            row = parse_json_object(text)
        except ValueError as error:
            raise InvalidInput(
                f"{lines.name}, line {line}: it {error}. Each line is an object such as "
                '{"text": "..."}. Nothing was written.',
                line=line,
            ) from None
        fields = {name.strip().lower(): value for name, value in row.items() if value is not None}
        if isinstance(kind := fields.get("kind"), str):
            fields["kind"] = fold_text(kind)
        # The key comes from the content, so reusing a file for new rows keeps the old memories.
        seen[content_key := value_key(fields)] += 1
        yield (
            line,
            {
                "key": f"{content_key}/{seen[content_key]}",
                "evidence": [f"{lines.name}:{line}"],
                **fields,
            },
        )
