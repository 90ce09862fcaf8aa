"""Finds the entities that a text names, with no model: capitalised spans and identifiers."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blackboard.recall.dates import CALENDAR_WORDS
from blackboard.recall.tokenizer import STOP_WORDS, TextToken, tokens

_CONNECTOR_WORDS = "of the de del da di du la le van von der bin al"
_CONNECTORS = frozenset(_CONNECTOR_WORDS.split())
_QUALIFIER = re.compile(r"\s*\([^()]{0,80}\)$")


class Mention(NamedTuple):
    name: str
    start: int
    end: int
    """It is `tokens[start:end]`."""


def entity_name(text: str) -> str:
    """The normalised name that all spellings of an entity share."""
    return span_name(tokens(text))


def span_name(span: Sequence[TextToken]) -> str:
    return " ".join(token.folded for token in span if token.folded).removeprefix("the ")


def title_names(title: str) -> tuple[str, str]:
    """A title's name, and a shorter one: "Perth, Scotland (city)" is also just "Perth"."""
    plain = _QUALIFIER.sub("", title) or title
    return entity_name(plain), entity_name(plain.partition(", ")[0])


def mentions(text: Sequence[TextToken]) -> Iterator[Mention]:
    i, size = 0, len(text)
    while i < size:
        token = text[i]
        if token.capital and token.folded not in STOP_WORDS and token.folded not in CALENDAR_WORDS:
            end = _span_end(text, i)
            yield from _variants(text, i, end)
            i = end
            continue
        if token.identifier:
            yield Mention(token.folded, i, i + 1)
        i += 1


def _span_end(text: Sequence[TextToken], start: int) -> int:
    end = start + 1
    for i in range(end, min(len(text), start + 12)):
        token = text[i]
        if token.capital and token.raw != "I":
            end = i + 1
        elif token.raw == "." and len(text[i - 1].raw) == 1:
            continue  # An initial.
        elif token.raw not in _CONNECTORS:
            break
    return end


def _variants(text: Sequence[TextToken], start: int, end: int) -> Iterator[Mention]:
    """Yields a span, and the parts that may also name it: "Queen Mary Tudor of England"."""
    yield Mention(span_name(text[start:end]), start, end)
    if end - start < 3:
        return
    first = start
    for i in range(start, end + 1):
        if i == end or text[i].raw in _CONNECTORS:
            if first < i and i - first < end - start:
                yield Mention(span_name(text[first:i]), first, i)
            if i - first > 2 and text[i - 2].capital:
                yield Mention(span_name(text[i - 2 : i]), i - 2, i)
            first = i + 1
