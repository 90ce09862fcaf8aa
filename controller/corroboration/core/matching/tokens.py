"""Splits text into words, numerals, symbols and punctuation, in linear time."""

import re
import unicodedata
from typing import NamedTuple

from controller.corroboration.core.matching.rule import MAX_CHARS

PUNCTUATION = frozenset(".,;:!?()[]{}\"'-…。、¿¡")
"""As tokens of their own, these carry no meaning. `-5`, `.env` and `!=` are other tokens."""

# In short pieces, because normalizing a long run of combining marks takes quadratic time.
_NON_ASCII = re.compile(r"[^\x00-\x7f]{1,32}")
_SPELLINGS = str.maketrans(
    dict.fromkeys("‘’ʼ", "'")
    | dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("−‐‑–", "-")
    | dict.fromkeys("\u200b\ufeff\u00ad", "")
    | {"—": " - ", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "º": "°", "′": "'", "″": '"'}
    # Decomposing would turn 10² into 102, and 1½ into 11/2.
    | {script: f"^{digit}" for digit, script in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
    | {script: f"_{digit}" for digit, script in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    | {part: " " + unicodedata.normalize("NFKD", part).replace("⁄", "/") for part in "½⅓⅔¼¾⅛⅜⅝⅞"}
)
_ACCENTS = re.compile("(?<=[A-Za-z])[\u0300-\u036f]+")
_ACCOUNTING = re.compile(r"^\(([$€£¥][0-9][0-9.,]{0,30}|[0-9]{1,3}[.,][0-9.,]{2,30})\)$")
_NEGATIVE_MONEY = re.compile(r"(?<![\w)%])-([$€£¥])(?=[0-9])")
_MARKDOWN = re.compile(r"(?<![\w*/])(\*\*?|`)(?=[^\s*.])([^*`\n]{1,200})(?<![\s/])\1(?![\w*])")
# `\w` leaves out combining marks, without which words in many scripts fall apart.
_LETTER = "[\\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e\u3099\u309a]"
_TOKEN = re.compile(
    rf"""(\s*)(
        (?:[A-Za-z]\.){{2,8}}(?!\w)                     # U.S.A.
      | (?:(?<![\w)%])[-+])?(?:[0-9]+|(?<![\w.])\.[0-9]+)(?:[.,:/-][0-9]+)*(?:[eE][-+]?[0-9]+\b)?
      | (?:(?<![^\s(\["'])(?:--?|\.|!))?{_LETTER}+      # -v, .env, !done
        (?:'{_LETTER}+|(?<=[\w])\.(?=[a-z0-9])\w+)*     # don't, app.py, v1.2.3
        (?:\+\+?(?!\w)|\#|(?<!\w\w\w)-(?![^\s.,]))?     # C++, C#, A-
      | [!<>]= | -> | <- | \S
    )""",
    re.VERBOSE,
)


class Token(NamedTuple):
    word: str
    """In lower case, without accents."""
    written: str
    """With its capitals."""
    is_attached: bool
    """No space comes before it."""


def plain(text: str) -> str:
    """The text without accents, typographic variants and Markdown. `($5)` becomes `$-5`."""
    if not text.isascii():
        text = _ACCENTS.sub("", _NON_ASCII.sub(_decompose, text.translate(_SPELLINGS)))
    if "(" in text:
        text = _ACCOUNTING.sub(r"-\1", text, count=1)
    if "-" in text:
        text = _NEGATIVE_MONEY.sub(r"\1-", text)
    return _MARKDOWN.sub(r"\2", text) if "*" in text or "`" in text else text


def _decompose(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFKD", match[0])


def tokenize(text: str) -> list[Token]:
    """Empty for a text that normalizing makes far longer: one character can become eighteen."""
    tokens: list[Token] = []
    text = plain(text).strip()
    for space, written in _TOKEN.findall(text) if len(text) <= 2 * MAX_CHARS else ():
        if written[-1] == "." and len(written) > 1:
            written = written.replace(".", "")
        tokens.append(Token(written.casefold(), written, not space))
    return tokens


def word_at(tokens: list[Token], at: int) -> str:
    """Empty past either end."""
    return tokens[at].word if 0 <= at < len(tokens) else ""


def is_article(tokens: list[Token], at: int) -> bool:
    """The "a" of "vitamin A" and "plan A failed" is none."""
    word, following = tokens[at].word, word_at(tokens, at + 1)
    if word not in ("a", "an", "the") or not following:
        return False
    if word == "the":
        return True
    opens = word_at(tokens, at - 1) in ("", ".", ":", '"', "'", "(")
    is_letter = tokens[at].written == "A" and not opens
    is_apart = not tokens[at + 1].is_attached and (opens or not tokens[at].is_attached)
    return is_apart and not is_letter and following not in ("is", "was", "and", "or", "=")
