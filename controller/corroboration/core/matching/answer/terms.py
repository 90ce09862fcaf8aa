"""Turns tokens into terms: a quantity or a date becomes one term, and articles are dropped."""

from functools import lru_cache
from typing import NamedTuple

from controller.corroboration.core.matching.answer.vocabulary import STOP_WORDS, stem
from controller.corroboration.core.matching.dates import MONTHS, Day, read_day
from controller.corroboration.core.matching.numerals import EXACT, NUMBER_WORDS
from controller.corroboration.core.matching.quantities import Quantity, read_quantity
from controller.corroboration.core.matching.tokens import PUNCTUATION, Token, is_article, word_at
from controller.corroboration.core.matching.units import CURRENCIES, DOLLARS, NO_UNIT

_STARTS_VALUE = {*NUMBER_WORDS, *MONTHS, *CURRENCIES, *DOLLARS, *"$€£¥₹₩", "minus", "negative"}
_CLITICS = {"s": "'s", "re": "are", "ve": "have", "ll": "will", "d": "would", "m": "am"}
_NEGATED = {"can't": "can", "cant": "can", "cannot": "can", "won't": "will", "aint": "is"} | {
    f"{verb}nt": verb for verb in ("do", "does", "did", "is", "was", "are", "has", "have")
}
_PHRASAL_VERBS = {stem("come"): "released", stem("rule"): "excluded"}
"""What each verb means with "out"."""
_ABBREVIATIONS = frozenset(
    {"mr", "mrs", "ms", "dr", "st", "mt", "jr", "sr", "vs", "approx", "prof"}
)


class Term(NamedTuple):
    word: str
    stem: str
    """Empty for punctuation and stop words."""
    is_capital: bool = False
    value: Quantity | Day | None = None
    is_title: bool = False
    """It is part of a title in quotation marks."""


def terms_of(tokens: list[Token], *, years: bool) -> list[Term]:
    """With `years`, a number such as 1990 that stands alone is a date."""
    terms: list[Term] = []
    at = 0
    quoted_from = None
    while at < len(tokens):
        word = tokens[at].word
        if word == "out" and terms and (verb := _PHRASAL_VERBS.get(terms[-1].stem)):
            terms[-1], at = Term(verb, stem(verb)), at + 1
            continue
        if word == '"' and quoted_from is None:
            quoted_from = len(terms)
        elif word == '"' and quoted_from is not None:
            terms[quoted_from:], quoted_from = _as_title(terms[quoted_from:]), None
        found = (
            _read_value(tokens, at, years) if word[-1].isdigit() or word in _STARTS_VALUE else None
        )
        if found:
            terms.append(found[0])
            at = found[1]
            continue
        if word in PUNCTUATION:
            if not _is_silent(tokens, at):
                terms.append(Term(word, word if word in "'\"" else ""))
        elif not is_article(tokens, at):
            terms += _words(tokens[at].written)
        at += 1
    return terms


def _as_title(quoted: list[Term]) -> list[Term]:
    """Marks the terms, if their capitals show a title. A last comma or full stop is not in it."""
    size = len(quoted) - (bool(quoted) and quoted[-1].word in (",", "."))
    words = [term for term in quoted[:size] if term.stem and not term.value]
    if not words or not all(term.is_capital for term in words):
        return quoted
    title = (term for term in quoted[:size] if term.word not in PUNCTUATION)
    return [Term(term.word, term.stem, True, None, True) for term in title] + quoted[size:]


def _read_value(tokens: list[Token], at: int, years: bool) -> tuple[Term, int] | None:
    day, quantity = read_day(tokens, at), read_quantity(tokens, at)
    if day and (day[0].month or (years and quantity and quantity[1] == day[1])):
        name = "{}-{}-{}".format(*day[0]) if day[0].month else str(day[0].year)
        return Term(name, name, value=day[0]), day[1]
    if quantity is None:
        return None
    if (
        word_at(tokens, at + 1) in ("st", "nd", "rd", "th", "s")
        and tokens[at + 1].is_attached
        and ((years and day) or tokens[at + 1].word != "s")
    ):
        word = tokens[at].word + tokens[at + 1].word  # 21st, 1990s
        return Term(word, word), at + 2
    value, end = quantity
    name = f"{EXACT.normalize(value.amount):f} {value.unit.dimension}".strip()
    # The spelling is kept, since 3.10 may be a version, which is not 3.1.
    is_label = value.unit is NO_UNIT and end == at + 1 and "." in tokens[at].word
    return Term(tokens[at].word if is_label else name, name, value=value), end


def _is_silent(tokens: list[Token], at: int) -> bool:
    """Quotation marks, a hyphen within a word, and the full stop of an initial or a title."""
    word, _, is_attached = tokens[at]
    if word == "." and at:
        before = tokens[at - 1]
        is_initial = len(before.word) == 1 and before.written.isupper()
        in_name = word_at(tokens, at - 2) not in ("is", ":", "°", "option", "")
        return before.word in _ABBREVIATIONS or (
            is_initial and (in_name or word_at(tokens, at + 2) == ".")
        )
    if word in "\"'":
        return not (is_attached and word_at(tokens, at - 1)[-1:].isdigit() and at < 3)
    return word == "-" and is_attached


@lru_cache(maxsize=16_384)
def _words(written: str) -> tuple[Term, ...]:
    """Two terms for a contraction, and else one."""
    word = written.casefold()
    if word in _NEGATED or word.endswith("n't"):
        return Term(_NEGATED.get(word, word[:-3]), ""), Term("not", "not")
    base, _, clitic = word.rpartition("'")
    if base and clitic in _CLITICS:
        second = "is" if clitic == "s" and base in STOP_WORDS else _CLITICS[clitic]
        return _word(base, written), Term(second, "")
    return (_word(word.replace("'", ""), written),)


def _word(word: str, written: str) -> Term:
    is_stop = word in STOP_WORDS and written not in ("US", "IT", "WHO", "AM")
    return Term(word, "" if is_stop else stem(word), written[0].isupper())
