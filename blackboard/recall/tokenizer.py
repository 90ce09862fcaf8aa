"""Splits text into tokens, and tokens into the terms that are searched."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import snowballstemmer

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# `\w` leaves out combining marks, without which words in Indic scripts fall apart.
_LETTER = r"[\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e]"
_TOKEN = re.compile(rf"{_LETTER}+(?:[-./'’]{_LETTER}+)*|[^\w\s]|\n")
_PART = re.compile(rf"[{_UNSPACED}]+|[^-./'’_{_UNSPACED}]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_CLITIC = re.compile(r"(?:['’](?:s|m|d|re|ve|ll)|n['’]t)$")
_ANSI_COLOR = re.compile(r"\x1b\[[0-9;]{0,30}m")
_ACCENT = re.compile("[\u0300-\u036f]")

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


@lru_cache(maxsize=50_000)
def _token(raw: str) -> TextToken:
    plain = raw.casefold()
    if not plain.isascii():
        bare = _ACCENT.sub("", unicodedata.normalize("NFKD", raw))
        plain = unicodedata.normalize("NFC", bare).casefold()
    if len(raw) == 1 and not raw.isalnum():
        return TextToken(raw, "", (), False, False)
    parts = _PART.findall(_CLITIC.sub("", plain))
    found: list[str] = []
    for part in parts:
        if _IS_UNSPACED(part):
            # These scripts do not mark where a word ends, so character bigrams are the terms.
            found.extend(part[i : i + 2] for i in range(max(1, len(part) - 1)))
        elif part not in STOP_WORDS:
            found.append(_stem(_BASE_FORM.get(part, part)))
    identifier = len(parts) > 1 and len(plain) > 4 and "'" not in plain and "’" not in plain
    return TextToken(raw, " ".join(parts), tuple(found), raw[0].isupper(), identifier)


def _stem(word: str) -> str:
    # A stemmer holds state while it works, so threads cannot share one. Making one is cheap.
    return str(snowballstemmer.stemmer("english").stemWord(word))
