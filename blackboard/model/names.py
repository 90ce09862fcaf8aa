"""When two spellings are one subject or one attribute.

Joining two different things is worse than leaving one split, so only what is safe is folded.
"""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

NameKind = Literal["subject", "attribute"]

_MAX_WORDS_CHARS = 200
_MIN_WORDS_CHARS = 3
"""`Co` is not `CO`."""
_MAX_CODE_CHARS = 3
"""Among words, a longer mix of letters and digits than `S3` or `k8s` is an id."""

_SEPARATORS = re.compile(r"[\s_-]+")
_INNER_SEPARATORS = re.compile(r"(?<=[^\s_-])[\s_-]++(?=.)", re.DOTALL)
_ID_OR_PATH = re.compile(r"[^\w\s'\u2019&.,-]|[.,]\S|^[_-]|[_-]$|\d[_-]+\d|[\s_-]-\d")
_ONE_WORD_WITH_DIGIT = re.compile(r"[^\s0-9]*+[0-9]\S*+")
"""The commonest kind of id. The other rules agree, but are slower."""
_PUNCTUATION = re.compile("['\u2019&.,]")
_CAMEL_CASE = re.compile(r"[a-z]?(?:[A-Z][a-z]{2,})+[A-Z]*")
_CAMEL_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")


def _lower(name: str) -> str:
    # Not `casefold` or NFKC, which would join Maße with Masse, and m² with m2.
    return unicodedata.normalize("NFC", name).lower()


def spaced(name: str) -> str:
    """The name in lower case, with one space for each run of spaces, `_` and `-`."""
    return _SEPARATORS.sub(" ", _lower(name))


def split_camel_case(name: str) -> str:
    return _CAMEL_BOUNDARY.sub(" ", name)


def squeezed(name: str) -> str:
    """A form for indexes. All spellings of a name share it, and so may other names."""
    return _SEPARATORS.sub("", unicodedata.normalize("NFD", name).casefold())


@lru_cache(maxsize=4096)
def attribute_key(attribute: str) -> str:
    """What all spellings of an attribute share."""
    return _INNER_SEPARATORS.sub(_meaning_of, " ".join(_lower(attribute).split())).replace(" ", "")


def _meaning_of(separators: re.Match[str]) -> str:
    """`q1_2` is not `q12`, and `offset_-1` is not `offset_1`."""
    before, after = separators.string[separators.start() - 1], separators.string[separators.end()]
    if not after.isdigit():
        return ""
    if separators[0].endswith("-") and (len(separators[0]) > 1 or not before.isalnum()):
        return "-"
    return "_" if before.isdigit() else ""


def subject_key(subject: str) -> str | None:
    """What all spellings of a subject in words share. None for an id or a path, which is exact."""
    if len(subject) > _MAX_WORDS_CHARS or _ONE_WORD_WITH_DIGIT.fullmatch(subject):
        return None
    if _ID_OR_PATH.search(subject := unicodedata.normalize("NFC", subject)):
        return None
    words = _SEPARATORS.split(subject.strip())
    is_phrase = len(subject.split()) > 1
    if not all(_is_word(word, is_phrase) for word in words):
        return None
    key = spaced(subject.strip())
    return key if len(key) >= _MIN_WORDS_CHARS else None


def _is_word(word: str, is_phrase: bool) -> bool:
    """Numbers count only in a phrase: `Windows 11` is a name, and `INC-42` an id."""
    if not (letters := _PUNCTUATION.sub("", word)) or letters.isdecimal():
        return is_phrase
    if not letters.isalpha():
        is_code = is_phrase and len(letters) <= _MAX_CODE_CHARS
        return is_code and _has_usual_case(letters)
    return all(map(_has_usual_case, _PUNCTUATION.split(word)))


def _has_usual_case(word: str) -> bool:
    """As words are written, and random ids such as `dQwXgcQ` are not."""
    return word[1:] == word[1:].lower() or word.isupper() or bool(_CAMEL_CASE.fullmatch(word))


def name_key(kind: NameKind, name: str) -> str | None:
    return subject_key(name) if kind == "subject" else attribute_key(name)
