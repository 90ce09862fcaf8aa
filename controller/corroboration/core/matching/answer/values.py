"""Finds the quantity or the date that answers a question."""

from itertools import pairwise, takewhile

from controller.corroboration.core.matching.answer.question import Question, Wanted
from controller.corroboration.core.matching.answer.sentences import Head, is_new, overlap
from controller.corroboration.core.matching.answer.spans import (
    Kind,
    Span,
    is_asserted,
    term_at,
)
from controller.corroboration.core.matching.answer.terms import Term
from controller.corroboration.core.matching.answer.vocabulary import (
    PREPOSITIONS,
    QUALIFIERS,
)
from controller.corroboration.core.matching.dates import Day
from controller.corroboration.core.matching.quantities import Quantity
from controller.corroboration.core.matching.units import NO_UNIT

_PER = frozenset({"/", "per", "each", "every"})
_OPERATORS = frozenset("+*/^×÷x<>")
_RANGE = frozenset({"to", "and", "or", "-", "through", "until"})
_BOUNDS = QUALIFIERS | {"than", "between", "<", ">", "<=", ">=", "nearly", "every"}
_DATE_BOUNDS = frozenset({"by", "to"})
_MODIFIERS = QUALIFIERS | {"bc", "bce", "ago", "am", "pm", "squared", "thirds", "quarters"}
_COMPARES = frozenset({"more", "less", "fewer"})


def find_values(head: Head, question: Question) -> list[Span]:
    """The result of the last equation, or else the first new value of the wanted kind."""
    terms = head.terms
    at = _position(terms, question)
    if at is None or not _stands_alone(terms, at, question):
        return []
    start = _main_clause(terms[:at])
    if not is_asserted(terms[start:], at - start, at - start + 1, question):
        return []
    return [Span(Kind.VALUE, ((terms[at],),), _rate(terms, at), _counted(terms, at))]


def _position(terms: list[Term], question: Question) -> int | None:
    kind = Day if question.wanted is Wanted.DATE else Quantity
    result = max((at + 1 for at, term in enumerate(terms) if term.word == "="), default=0)
    start = max(result, _main_clause(terms))
    found = [at for at in range(start, len(terms)) if isinstance(terms[at].value, kind)]
    new = [at for at in found if is_new(terms[at], question)]
    if result and found[:1] == [result]:
        # Another new value after the result may be the real conclusion.
        others = (at for at in new if terms[at - 1].word not in ("in", "for", "over"))
        return result if all(terms[at].stem == terms[result].stem for at in others) else None
    if not new:
        return found[0] if len(found) == 1 else None
    new = [at for at in new if not _only_describes(terms, at)] or new
    clauses = {at: _clause_around(terms, at) for at in new}
    overlaps = {at: overlap(terms[clause], question) for at, clause in clauses.items()}
    best = max(new, key=overlaps.__getitem__)
    is_tied = any(overlaps[at] == overlaps[best] and clauses[at] != clauses[best] for at in new)
    return None if is_tied and kind is Quantity else best


def _clause_around(terms: list[Term], at: int) -> slice:
    breaks = [i for i, term in enumerate(terms) if term.word in (",", ";", "and", "while")]
    start = max((i for i in breaks if i < at), default=0)
    return slice(start, min((i for i in breaks if i > max(at, start + 2)), default=len(terms)))


def _only_describes(terms: list[Term], at: int) -> bool:
    """As in "the 1978 film", "Jaws (1975)", "Apollo 11", and for a quantity "in 1990"."""
    before, after = term_at(terms, at - 1), term_at(terms, at + 1)
    if (before.is_capital and before.stem and at > 1) or (before.word, after.word) == ("(", ")"):
        return True
    if isinstance(terms[at].value, Day):
        return bool(after.stem) and before.word not in PREPOSITIONS
    return _is_year(terms, at)


def _is_year(terms: list[Term], at: int) -> bool:
    word = terms[at].word
    is_dated = term_at(terms, at - 1).word in ("in", "since", "of", "for")
    return is_dated and len(word) == 4 and word.startswith(("1", "20"))


def _main_clause(terms: list[Term]) -> int:
    """Skips a premise: "If he has 5, …" or "…, so …"."""
    for at in range(len(terms) - 2, 0, -1):
        if terms[at].word in ("so", "therefore", "thus") and terms[at + 1].word != "far":
            return at + 1
    if {"if", "since", "because", "given"}.intersection(term.word for term in terms[:2]):
        ends = (at + 1 for at, term in enumerate(terms) if at > 1 and term.word in (",", "then"))
        return next(ends, 0)
    return 0


def _stands_alone(terms: list[Term], at: int, question: Question) -> bool:
    """Whether the value is no operand, bound or end of a range."""
    before, after = term_at(terms, at - 1), term_at(terms, at + 1)
    has_second = term_at(terms, at + 2).value is not None
    if (
        before.word in _OPERATORS
        or before.value
        or (after.value and question.wanted is Wanted.QUANTITY)
    ):
        return False
    if (after.word in _RANGE and has_second) or (
        after.word in _OPERATORS and (has_second or after.word != "/")
    ):
        return False
    if (before.word in _BOUNDS and term_at(terms, at - 2).stem != "make") or (
        term_at(terms, at - 2).word,
        before.word,
    ) == ("up", "to"):
        return False
    if question.wanted is Wanted.DATE and before.word in _DATE_BOUNDS:
        return False
    is_difference = after.word in _COMPARES and before.word == "="
    return is_difference or not (after.word in _MODIFIERS and is_new(after, question))


def _counted(terms: list[Term], at: int) -> tuple[str, ...]:
    """The words right after a bare number: what it counts, or a unit. For a date, its time."""
    value = terms[at].value
    if isinstance(value, Day):
        time = [term.word for term in terms[at + 1 : at + 6] if term.word not in (",", "at", "t")]
        return (" ".join(time),) if len(time) > 1 and time[0][0].isdigit() else ()
    if not isinstance(value, Quantity) or value.unit is not NO_UNIT:
        return ()
    following = (term.stem for term in terms[at + 1 : at + 5] if term.word != "of")
    return tuple(takewhile(lambda stem: stem and stem not in _PER, following))


def _rate(terms: list[Term], at: int) -> str:
    """The "second" of "5 requests per second"."""
    pairs = pairwise(terms[at + 1 : at + 5])
    return next((period.stem for word, period in pairs if word.word in _PER), "")
