"""Splits text into tokens, and tokens into the terms that are searched."""

import re
from functools import lru_cache
from typing import NamedTuple

import snowballstemmer

from blackboard.model.values import normalize_unicode

_SYLLABIC = "\u3005\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
"""Han and Hangul, in which one character can be a word."""
_UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3040-\u30ff{_SYLLABIC}"
_OPTIONAL_MARKS = (
    "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670\u06d6-\u06ed"
)
"""Accents, and the vowel marks of Hebrew and Arabic, which most writers leave out."""
# `\w` leaves out combining marks, without which words in many scripts fall apart.
_LETTER = (
    rf"[\w{_OPTIONAL_MARKS}\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e\u0eb1-\u0ecd\u102b-\u103e"
    r"\u17b6-\u17d3\u3099\u309a]"
)
_TOKEN = re.compile(rf"{_LETTER}+(?:[-./'’]{_LETTER}+)*|[^\w\s]|\n")
_PART = re.compile(rf"[{_UNSPACED}]+|[^-./'’_{_UNSPACED}]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_CLITIC = re.compile(r"(?:['’](?:s|m|d|re|ve|ll)|n['’]t)$")
_ANSI_COLOR = re.compile(r"\x1b\[[0-9;]{0,30}m")
_ACCENT = re.compile(f"[{_OPTIONAL_MARKS}]")
_SYLLABLE = re.compile(f"[{_SYLLABIC}]")
_IS_ARABIC = re.compile("[\u0620-\u06d3]").match
_ARABIC_VARIANTS = str.maketrans(
    "\u0671\u0649\u06cc\u06a9" + "".join(map(chr, [*range(0x660, 0x66A), *range(0x6F0, 0x6FA)])),
    "\u0627\u064a\u064a\u0643" + 2 * "0123456789",
)
_AND_BEFORE_ARTICLE = re.compile("^[\u0648\u0641](?=\u0628?\u0627\u0644..)")
_CODE_NAME = re.compile(r"[A-Za-z0-9_]+")
_WORD_BREAK = re.compile(
    r"_+|(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})"
)
_MAX_NAME_WORDS = 6
_MAX_SPELLED_WORDS = 64

_STOP_WORDS = """
    a about after again all also am an and any are as at be because been before being between
    both but by ca can could did do does doing during each for from had has have having he her
    here hers him his how i if in into is it its just me more most my of on or other our ours she
    should so some such than that the their theirs them then there these they this those through
    to too until very was we were what when where which while who whom whose why will with wo
    would you your yours
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# A question asks "did she buy", and its answer says "bought": no stemmer matches those.
_IRREGULAR = """
    became:become began:begin begun:begin bought:buy broke:break broken:break brought:bring
    built:build came:come caught:catch children:child chose:choose chosen:choose drank:drink
    drawn:draw drew:draw driven:drive drove:drive ate:eat eaten:eat fell:fall felt:feel flew:fly
    flown:fly fought:fight forgot:forget froze:freeze frozen:freeze gave:give given:give gone:go
    got:get gotten:get grew:grow grown:grow heard:hear held:hold hung:hang kept:keep knew:know
    led:lead lost:lose made:make meant:mean men:man met:meet paid:pay ran:run rode:ride said:say
    sang:sing saw:see seen:see sent:send slept:sleep sold:sell spent:spend spoke:speak
    spoken:speak stole:steal stolen:steal stood:stand sung:sing swam:swim taken:take taught:teach
    thought:think threw:throw thrown:throw told:tell took:take went:go woke:wake women:woman
    won:win wore:wear written:write wrote:write
"""
_BASE_FORM = dict(pair.split(":") for pair in _IRREGULAR.split())


class TextToken(NamedTuple):
    raw: str
    folded: str
    """Its parts without case, accents or a possessive ending. Empty for punctuation."""
    terms: tuple[str, ...]
    capital: bool
    identifier: bool
    """Whether it looks like `payments-db`, `inc-42` or `api.example.com`."""


def tokens(text: str) -> list[TextToken]:
    if "\x1b" in text:
        text = _ANSI_COLOR.sub("", text)  # In a log, a code would join the next word.
    return list(map(_token, _TOKEN.findall(text)))


def terms(text: str) -> list[str]:
    return [term for token in tokens(text) for term in token.terms]


def spelled_names(text: list[TextToken]) -> list[str]:
    """The terms of the names in code that a query may spell out: "get user" for `getUser`."""
    words = " ".join(token.folded for token in text).split()[:_MAX_SPELLED_WORDS]
    return [
        "_" + "".join(words[start:end])
        for start in range(len(words))
        for end in range(start + 2, min(start + _MAX_NAME_WORDS, len(words)) + 1)
    ]


def is_code_name(term: str) -> bool:
    return term.startswith("_")


def _code_terms(name: str, known: set[str]) -> list[str]:
    """The words of `getUserById` or `ERR_CONN_RESET`, and a term that only the whole name has."""
    words = [word.lower() for word in _WORD_BREAK.split(name) if word]
    if len(words) < 2:
        return []
    stems = (_stem(word) for word in words if word not in STOP_WORDS)
    return [*(stem for stem in stems if stem not in known), "_" + "".join(words)]


@lru_cache(maxsize=50_000)
def _token(raw: str) -> TextToken:
    plain = raw.casefold()
    if not plain.isascii():
        bare = _ACCENT.sub("", normalize_unicode("NFKD", raw))
        plain = normalize_unicode("NFC", bare).casefold().translate(_ARABIC_VARIANTS)
    if len(raw) == 1 and not raw.isalnum():
        return TextToken(raw, "", (), False, False)
    parts = _PART.findall(_CLITIC.sub("", plain))
    found: list[str] = []
    for part in parts:
        if _IS_UNSPACED(part):
            # These scripts do not mark where a word ends, so character bigrams are the terms.
            found.extend(part[i : i + 2] for i in range(max(1, len(part) - 1)))
            found.extend(_SYLLABLE.findall(part) if len(part) > 1 else ())
        elif part not in STOP_WORDS:
            found.append(_stem(part))
    if not (raw.isalpha() and (raw.islower() or raw.istitle())):
        known = set(found)
        for name in _CODE_NAME.findall(raw):
            found += _code_terms(name, known)
    identifier = len(parts) > 1 and len(plain) > 4 and "'" not in plain and "’" not in plain
    return TextToken(raw, " ".join(parts), tuple(found), raw[0].isupper(), identifier)


def _stem(word: str) -> str:
    # A stemmer holds state while it works, so threads cannot share one. Making one is cheap.
    if _IS_ARABIC(word):
        return str(snowballstemmer.stemmer("arabic").stemWord(_AND_BEFORE_ARTICLE.sub("", word)))
    return str(snowballstemmer.stemmer("english").stemWord(_BASE_FORM.get(word, word)))
