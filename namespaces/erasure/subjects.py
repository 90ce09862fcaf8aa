"""Finds a subject in text and in JSON values, as a whole word in any case, and replaces it."""

import base64
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import blake2b
from typing import Any, Self

from blackboard.model.names import subject_key
from blackboard.model.values import BINARY_PREFIX, fold_text

ERASED = "[erased]"

_JOINERS = frozenset(".@+-_")
"""Between letters or digits these continue a word, as in `jo-ann@example.com` or `10.0.0.1`."""
_JOINERS_IN_NAMES = frozenset(".@+")
"""Programs build names such as `welcome-ann@example.com`."""
_ESCAPES = ("\\n", "\\r", "\\t")
_WORD_START = re.compile(r"(?<![a-z0-9])\S|(?<=\\[nrt])\S")
_CHARACTER = re.compile(r"\s+|.[\u0300-\u036f\u3099\u309a]*", re.DOTALL)
# Thai, Lao, Hangul, kana and Han: no space separates a name from what follows.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


def name_hash(name: str) -> str:
    return blake2b(name.encode(), digest_size=12).hexdigest()


def is_short(subject: str) -> bool:
    """Whether the subject is likely to occur in text that is not about it, as `db` or `42` is."""
    folded = fold_text(subject)
    return len(folded.encode()) < 3 or (folded.isdecimal() and len(folded) < 5)


@dataclass(frozen=True)
class Subject:
    """The hash and length of a folded subject are enough to find it. Its `text` makes that fast."""

    hash: str
    length: int
    text: str | None = None

    @classmethod
    def of(cls, subject: str) -> Self:
        folded = fold_text(subject)
        return cls(name_hash(folded), len(folded), folded)

    def equals(self, text: str) -> bool:
        return name_hash(fold_text(text)) == self.hash

    def names(self, subject: str) -> bool:
        """Whether a record's subject is this one, in any spelling."""
        return self.equals(subject) or self.equals(subject_key(subject) or subject)

    def may_be_in(self, stored: bytes) -> bool:
        """A quick test of a stored record, before it is decoded."""
        if self.text is None or BINARY_PREFIX.encode() in stored:
            return True
        if stored.isascii():
            return self._unescaped_part.encode() in stored.lower()
        return self._unescaped_part in fold_text(stored.decode(errors="replace"))

    @cached_property
    def _unescaped_part(self) -> str:
        return max(re.split(r'[\x00-\x20"\\/%\x7f]', self.text or ""), key=len)

    def is_in(self, value: Any, *, is_name: bool = False) -> bool:
        if isinstance(value, str):
            starts = self._starts(fold_text(_readable(value)), _joiners(is_name))
            return next(starts, None) is not None
        if isinstance(value, dict):
            value = [*value, *value.values()]
        if isinstance(value, list | tuple):
            return any(self.is_in(part, is_name=is_name) for part in value)
        return type(value) is int and self.equals(str(value))

    def is_in_attribute(self, attribute: str) -> bool:
        """`observe_fields` names a topic `attribute.field`, so here a dot divides words."""
        return next(self._starts(fold_text(attribute), _JOINERS - {"."}), None) is not None

    def redact(self, value: Any, *, is_name: bool = False) -> Any:
        """Returns a JSON value with `ERASED` in place of the subject, in keys too."""
        if isinstance(value, dict):
            return {
                self.redact(key, is_name=is_name): self.redact(part, is_name=is_name)
                for key, part in value.items()
            }
        if isinstance(value, list):
            return [self.redact(part, is_name=is_name) for part in value]
        if not self.is_in(value, is_name=is_name):
            return value
        if _readable(str(value)) != str(value):
            return ERASED
        redacted = self._redact_text(str(value), is_name)
        # Folding one character at a time misses a few forms, such as decomposed Hangul.
        return ERASED if self.is_in(redacted, is_name=is_name) else redacted

    def _redact_text(self, text: str, is_name: bool) -> str:
        characters: list[str] = _CHARACTER.findall(text)
        folded = list(map(_fold_character, characters))
        origins = [index for index, part in enumerate(folded) for _ in part]
        for start in self._starts("".join(folded), _joiners(is_name)):
            first, last = origins[start], origins[start + self.length - 1]
            characters[first : last + 1] = [ERASED, *[""] * (last - first)]
        return "".join(characters)

    def _starts(self, folded: str, joiners: frozenset[str]) -> Iterator[int]:
        for start in self._candidates(folded) if self.length else ():
            end = start + self.length
            if (
                end <= len(folded)
                and (
                    folded.endswith(_ESCAPES, 0, start)
                    or not _continues(
                        folded[start], folded[max(start - 2, 0) : start][::-1], joiners
                    )
                )
                and not _continues(folded[end - 1], folded[end : end + 2], joiners)
                and name_hash(folded[start:end]) == self.hash
            ):
                yield start

    def _candidates(self, folded: str) -> Iterator[int]:
        if self.text is None:
            yield from (match.start() for match in _WORD_START.finditer(folded))
            return
        start = -1
        while (start := folded.find(self.text, start + 1)) >= 0:
            yield start


def _joiners(is_name: bool) -> frozenset[str]:
    return _JOINERS_IN_NAMES if is_name else _JOINERS


def _readable(text: str) -> str:
    """For a text that stands for bytes, the text in those bytes."""
    if text.startswith(BINARY_PREFIX):
        with suppress(ValueError):
            data = base64.b64decode(text.removeprefix(BINARY_PREFIX), validate=True)
            return data.decode(errors="replace")
    return text


@lru_cache(maxsize=4096)
def _fold_character(character: str) -> str:
    return fold_text(character) or " "


def _continues(edge: str, beyond: str, joiners: frozenset[str]) -> bool:
    """Whether the word that has the character `edge` goes on in the characters `beyond` it."""
    if beyond[:1] in joiners:
        beyond = beyond[1:]
    if not beyond or _UNSPACED.search(edge + beyond[0]):
        return False
    return unicodedata.category(beyond[0])[0] in "LNM"
