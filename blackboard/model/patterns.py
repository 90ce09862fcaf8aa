"""Patterns in which `*` matches any characters and `\\*` a star. Nothing else is special."""

import re
from collections.abc import Callable
from functools import lru_cache

_STAR = re.compile(r"(?<!\\)\*")


def literal_parts(pattern: str) -> list[str]:
    """The literal text between the stars."""
    return [piece.replace("\\*", "*") for piece in _STAR.split(pattern)]


def literal(pattern: str) -> str | None:
    """The one text that the pattern matches, or None when it has a star."""
    parts = literal_parts(pattern)
    return parts[0] if len(parts) == 1 else None


def escape(text: str) -> str:
    """The pattern that matches this text alone."""
    return text.replace("*", "\\*")


@lru_cache(maxsize=4096)
def matcher(pattern: str) -> Callable[[str], bool]:
    """Returns a predicate. It never backtracks, so no pattern can stall the server."""
    first, *rest = literal_parts(pattern)
    if not rest:
        return lambda text: text == first
    *middle, last = rest

    def test(text: str) -> bool:
        start, end = len(first), len(text) - len(last)
        if start > end or not text.startswith(first) or not text.endswith(last):
            return False
        for piece in middle:
            start = text.find(piece, start, end)
            if start < 0:
                return False
            start += len(piece)
        return True

    return test


def matches(pattern: str | None, text: str | None) -> bool:
    """A pattern of None matches everything. Otherwise, a text of None matches nothing."""
    return pattern is None or (text is not None and matcher(pattern)(text))
