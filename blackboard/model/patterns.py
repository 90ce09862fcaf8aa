"""Patterns in which `*` matches any characters and `\\*` a star. Nothing else is special."""

import re
from collections.abc import Callable
from functools import lru_cache

from blackboard.model.names import attribute_key, spaced, split_camel_case, subject_key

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


def matches_subject(pattern: str | None, subject: str | None) -> bool:
    """As `matches`, and a subject in words matches in any of its spellings."""
    if pattern is None or subject is None:
        return pattern is None
    if matcher(pattern)(subject):
        return True
    if (key := subject_key(subject)) is None:
        return False
    name = literal(pattern)
    return matcher(spaced(pattern))(key) if name is None else subject_key(name) == key


@lru_cache(maxsize=4096)
def matches_attribute(pattern: str | None, attribute: str | None) -> bool:
    """As `matches`, in any spelling. Beside a star words stay apart: `root_*` is not `rootless`."""
    if pattern is None or attribute is None:
        return pattern is None
    if (name := literal(pattern)) is not None:
        return attribute_key(name) == attribute_key(attribute)
    return matcher(pattern)(attribute) or any(
        matcher(spaced(split(pattern)))(spaced(split(attribute)))
        for split in (str, split_camel_case)
    )


def attribute_pattern_key(pattern: str) -> str:
    """What all spellings of a pattern of attributes share."""
    name = literal(pattern)
    return spaced(pattern) if name is None else escape(attribute_key(name))
