"""Splits Markdown and plain text into passages for recall, with their line numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

PASSAGE_CHARS = 1000

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_UNDERLINE = re.compile(r" {0,3}(?:={2,}|-{2,})")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_BREAKS = ("\n", ". ", "。", "? ", "! ", "; ", ", ", " ")


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    first_line: int
    last_line: int
    headings: tuple[str, ...] = ()
    """The headings that it is under, outermost first."""


def passages(text: str, *, markdown: bool, size: int = PASSAGE_CHARS) -> Iterator[Passage]:
    """Joins paragraphs up to `size` characters, never across a heading. No text is left out."""
    pending: Passage | None = None
    for block in _blocks(text, markdown):
        for piece in _split_block(block, size):
            if (
                pending
                and pending.headings == piece.headings
                and len(pending.text + piece.text) + 2 <= size
            ):
                text = f"{pending.text}\n\n{piece.text}"
                pending = Passage(text, pending.first_line, piece.last_line, pending.headings)
                continue
            if pending:
                yield pending
            pending = piece
    if pending:
        yield pending


def _blocks(text: str, markdown: bool) -> Iterator[Passage]:
    """Paragraphs and code blocks. A heading with nothing under it is a block too."""
    outline: dict[int, str] = {}
    empty: Passage | None = None
    for first, lines, level in _paragraphs(text, markdown):
        body = "\n".join(lines)
        if not level:
            empty = None
            yield Passage(body, first, first + len(lines) - 1, tuple(outline.values()))
            continue
        if empty and level <= max(outline):
            yield empty
        outline = {depth: name for depth, name in outline.items() if depth < level} | {level: body}
        empty = Passage(body, first, first, tuple(outline.values()))
    if empty:
        yield empty


def _paragraphs(text: str, markdown: bool) -> Iterator[tuple[int, list[str], int]]:
    """Each with its first line's number, and its level if it is a heading, else 0."""
    lines: list[str] = []
    fence = ""
    # Not `splitlines`, which also breaks at form feeds, and would cite lines that no editor shows.
    numbered = [*enumerate(map(str.rstrip, text.rstrip().split("\n")), 1)]
    for number, line in numbered:
        heading = _HEADING.fullmatch(line) if markdown else None
        if fence:
            lines.append(line)
            if line.strip().startswith(fence) and not line.strip(fence[0] + " \t"):
                fence = ""
        elif markdown and len(lines) == 1 and _UNDERLINE.fullmatch(line):
            yield number - 1, [lines.pop().strip()], 1 if "=" in line else 2
        elif heading or not line:
            if lines:
                yield number - len(lines), lines, 0
                lines = []
            if heading:
                bare = heading[2].rstrip("#")
                name = bare.rstrip() if bare.endswith(" ") else heading[2]
                yield number, [name], len(heading[1])
        else:
            lines.append(line)
            if markdown and (opening := _FENCE.match(line)) and "`" not in line[opening.end() :]:
                fence = opening[1]
    if lines:
        yield len(numbered) + 1 - len(lines), lines, 0


def _split_block(block: Passage, size: int) -> Iterator[Passage]:
    text, start, line = block.text, 0, block.first_line
    while start < len(text):
        end = start + size
        if end < len(text):
            cuts = (
                at + len(b) for b in _BREAKS if (at := text.rfind(b, end - size // 2, end)) >= 0
            )
            end = next(cuts, end)
        piece = text[start:end]
        if body := piece.lstrip("\n").rstrip():
            first = line + len(piece) - len(piece.lstrip("\n"))
            yield Passage(body, first, first + body.count("\n"), block.headings)
        start, line = end, line + piece.count("\n")
