"""Names that look alike. They are only suggested: an operator joins them with `alias`."""

import re
import shlex
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from blackboard.model.findings import TopicName
from blackboard.model.names import spaced, split_camel_case, squeezed

_MAX_CHARS = 100
_MIN_TYPO_CHARS = 5
_TYPO_RATIO = 0.8
_WORD = re.compile(r"\d+|[^\W\d]+")
_VOWEL = re.compile("[aeiou]")


@lru_cache(maxsize=8192)
def look_alike(one: str, other: str) -> bool:
    """Whether two names differ by spacing, one more word, an abbreviation or a slip."""
    if max(len(one), len(other)) > _MAX_CHARS or one.count(".") != other.count("."):
        return False
    shorter, longer = sorted((_words(one), _words(other)), key=len)
    if not shorter or _numbers(shorter) != _numbers(longer):
        return False
    if squeezed(one) == squeezed(other):
        return True
    if len(shorter) == len(longer):
        return all(map(_is_same_word, shorter, longer))
    return shorter in (longer[1:], longer[:-1])


def _words(name: str) -> list[str]:
    return _WORD.findall(spaced(split_camel_case(name)))


def _numbers(words: list[str]) -> list[str]:
    return [word for word in words if word.isdigit()]


def _is_same_word(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    if short == long:
        return True
    if short[0] != long[0] or len(short) < 2:
        return False
    rest = iter(long)
    if not _VOWEL.search(short[1:]) and all(letter in rest for letter in short):
        return True
    if len(short) > 2 and long.startswith(short):
        return True
    is_close = SequenceMatcher(None, short, long).ratio() >= _TYPO_RATIO
    return len(short) >= _MIN_TYPO_CHARS and is_close


def advice(subject: str, attribute: str, similar: Sequence[TopicName]) -> str:
    """The sentence of `why` that names the first similar topic, and the command that joins it."""
    first = similar[0]
    kind, own, other = "subject", subject, first.subject
    if own == other:
        kind, own, other = "attribute", attribute, first.attribute
    more = f" (and {len(similar) - 1} more)" if similar[1:] else ""
    return (
        f'A separate topic has the similar {kind} "{other}"{more}. If they are one, an operator '
        f"joins them: blackboard alias --{kind} {shlex.quote(own)} --into {shlex.quote(other)}"
    )
