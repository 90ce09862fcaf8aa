"""Finds the entities that a text names, with no model: capitalised spans and identifiers."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blackboard.recall.dates import CALENDAR_WORDS
from blackboard.recall.words import STOP_WORDS, Token, tokens

_JOINERS = {
    "of",
    "the",
    "de",
    "del",
    "da",
    "di",
    "du",
    "la",
    "le",
    "van",
    "von",
    "der",
    "bin",
    "al",
}
_QUALIFIER = re.compile(r"\s*\([^()]{0,80}\)$")


class Mention(NamedTuple):
    name: str
    start: int
    end: int
    """It is `tokens[start:end]`."""


def name_of(text: str) -> str:
    """The form under which all spellings of an entity meet."""
    return joined(tokens(text))


def joined(span: Sequence[Token]) -> str:
    return " ".join(token.folded for token in span if token.folded).removeprefix("the ")


def title_names(title: str) -> tuple[str, str]:
    """A title's name, and a shorter one: "Perth, Scotland (city)" is also just "Perth"."""
    plain = _QUALIFIER.sub("", title) or title
    return name_of(plain), name_of(plain.partition(", ")[0])


def mentions(text: Sequence[Token]) -> Iterator[Mention]:
    at, size = 0, len(text)
    while at < size:
        token = text[at]
        if token.capital and token.folded not in STOP_WORDS and token.folded not in CALENDAR_WORDS:
            end = _span_end(text, at)
            yield from _readings(text, at, end)
            at = end
            continue
        if token.identifier:
            yield Mention(token.folded, at, at + 1)
        at += 1


def _span_end(text: Sequence[Token], start: int) -> int:
    end = start + 1
    for at in range(end, min(len(text), start + 12)):
        token = text[at]
        if token.capital and token.written != "I":
            end = at + 1
        elif token.written == "." and len(text[at - 1].written) == 1:
            continue  # An initial.
        elif token.written not in _JOINERS:
            break
    return end


def _readings(text: Sequence[Token], start: int, end: int) -> Iterator[Mention]:
    """A span, and the parts that others may call it by: "Queen Mary Tudor of England"."""
    yield Mention(joined(text[start:end]), start, end)
    if end - start < 3:
        return
    first = start
    for at in range(start, end + 1):
        if at == end or text[at].written in _JOINERS:
            if first < at and at - first < end - start:
                yield Mention(joined(text[first:at]), first, at)
            if at - first > 2 and text[at - 2].capital:
                yield Mention(joined(text[at - 2 : at]), at - 2, at)
            first = at + 1
