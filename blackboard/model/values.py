"""Value equality, and the fixed-width ids that indexes store in place of content."""

import json
import re
import unicodedata
from binascii import b2a_base64
from functools import lru_cache
from hashlib import blake2b
from itertools import pairwise
from typing import Any, Literal

SUBJECT_ID_CHARS = 16
TOPIC_ID_CHARS = 24
VALUE_KEY_CHARS = 12
BINARY_PREFIX = "data:;base64,"
"""Starts a text that stands for bytes. `forget` looks inside it."""
_MAX_CACHED_CHARS = 64

# Compatibility folding would turn 10² into 102.
_SUPER_OR_SUBSCRIPT = re.compile("[²³¹⁰⁴-⁹₀-₉]+")
_MARKS_OR_SYMBOLS = re.compile(r"(?:[^\w\s\x00-\x7f]|[\uff9e\uff9f]){2,}+")
_MAX_MARKS = 64


def digest(data: bytes, chars: int) -> str:
    """A hash of `data` in `chars` characters of base64. `chars` is a multiple of 4."""
    return b2a_base64(blake2b(data, digest_size=chars // 4 * 3).digest(), newline=False).decode()


def subject_id(subject: str) -> str:
    return digest(subject.encode(), SUBJECT_ID_CHARS)


@lru_cache(maxsize=1024)
def attribute_id(attribute: str) -> str:
    return digest(attribute.encode(), TOPIC_ID_CHARS - SUBJECT_ID_CHARS)


def topic_id(subject: str, attribute: str) -> str:
    """A topic's id. It starts with its subject's, so that a subject's topics sort together."""
    return subject_id(subject) + attribute_id(attribute)


def fold_text(text: str) -> str:
    """Normalizes the text's Unicode form, case and spacing."""
    if not text.isascii():
        text = _SUPER_OR_SUBSCRIPT.sub(_prefix_script, text)
        text = normalize_unicode("NFKC", normalize_unicode("NFKC", text).casefold())
    return " ".join(text.lower().split())


def normalize_unicode(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Normalizing takes quadratic time on a run of combining marks, so a long run is cut up."""
    cuts = [0]
    for run in _MARKS_OR_SYMBOLS.finditer(text) if len(text) > _MAX_MARKS else ():
        cuts += range(run.start() + _MAX_MARKS, run.end(), _MAX_MARKS)
    pieces = pairwise([*cuts, len(text)])
    return "".join(unicodedata.normalize(form, text[start:end]) for start, end in pieces)


def _prefix_script(match: re.Match[str]) -> str:
    return ("_" if match[0][0] >= "₀" else "^") + match[0]


def fold(value: Any) -> Any:
    """Normalizes a value for comparison: text is folded, and whole floats become integers."""
    if isinstance(value, str):
        return fold_text(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, list):
        return [fold(item) for item in value]
    if isinstance(value, dict):
        return {key: fold(item) for key, item in value.items()}
    return value


def value_key(value: Any) -> str:
    """Returns a hash that two JSON values share exactly when they count as the same."""
    if isinstance(value, str):
        return _cached_text_key(value) if len(value) <= _MAX_CACHED_CHARS else _text_key(value)
    if type(value) is int:
        return digest(b"%d" % value, VALUE_KEY_CHARS)
    return digest(json.dumps(fold(value), sort_keys=True).encode(), VALUE_KEY_CHARS)


def _text_key(text: str) -> str:
    return digest(b"'" + fold_text(text).encode(), VALUE_KEY_CHARS)


# Sources mostly choose among the same few words.
_cached_text_key = lru_cache(maxsize=4096)(_text_key)
