"""Compares the answers that were found in two values."""

from string import digits

from controller.corroboration.core.matching.answer.question import Question, Wanted
from controller.corroboration.core.matching.answer.spans import Kind, Span
from controller.corroboration.core.matching.answer.terms import Term
from controller.corroboration.core.matching.answer.vocabulary import NEGATIONS, QUALIFIERS
from controller.corroboration.core.matching.dates import Day
from controller.corroboration.core.matching.numbers import Amount, Tolerance
from controller.corroboration.core.matching.quantities import Quantity, period_name
from controller.corroboration.core.matching.units import NO_UNIT, Unit

_MAX_LIST = 12
_ORDER = frozenset({"order", "rank", "ranking", "sequence", "respectively", "route", "sort"})
_Part = tuple[Term, ...]


def is_same_answer(first: Span, second: Span, question: Question, tolerance: Tolerance) -> bool:
    if len(first.parts) != len(second.parts):
        return False
    if len(first.parts) > 1:
        return _is_same_list(first.parts, second.parts, question)
    (one,), (other,) = first.parts, second.parts
    if len(one) == len(other) == 1 and one[0].value and other[0].value:
        return _is_same_value(one[0], other[0], question, tolerance)
    if first.kind is Kind.NAMES and second.kind is Kind.NAMES:
        return _is_same_name(one, other, question)
    return _is_same_phrase(one, other) or _is_same_but_for_question(one, other, question)


def details_agree(first: Span, second: Span) -> bool:
    """One may leave out what the other adds."""
    if first.role and second.role and first.role != second.role:
        return False
    return not (first.detail and second.detail) or not set(first.detail).isdisjoint(second.detail)


def _is_same_value(first: Term, second: Term, question: Question, tolerance: Tolerance) -> bool:
    one, other = first.value, second.value
    if isinstance(one, Day) and isinstance(other, Day):
        shared = [a == b for a, b in zip(one, other, strict=True) if a and b]
        is_coarser = len(shared) == min(sum(map(bool, one)), sum(map(bool, other)))
        return all(shared) and is_coarser
    if not (isinstance(one, Quantity) and isinstance(other, Quantity)):
        return False
    one, other = _without_asked_rate(one, question), _without_asked_rate(other, question)
    if one.unit is NO_UNIT and other.unit in question.units:
        one = Quantity(one.number, other.unit)
    elif other.unit is NO_UNIT and one.unit in question.units:
        other = Quantity(other.number, one.unit)
    if one.unit is NO_UNIT and question.wanted is not Wanted.QUANTITY and not any(tolerance):
        return first.word == second.word
    return one.unit.dimension == other.unit.dimension and tolerance.allows(
        Amount(one.amount, one.unit.scale), Amount(other.amount, other.unit.scale)
    )


def _without_asked_rate(quantity: Quantity, question: Question) -> Quantity:
    """To "How much does it cost each day?", "$5 a day" is "$5"."""
    dimension, _, period = quantity.unit.dimension.partition("/")
    if period and any(period == period_name(unit) for unit in question.units):
        return Quantity(quantity.number, Unit(dimension, quantity.unit.scale))
    return quantity


def _is_same_list(first: tuple[_Part, ...], second: tuple[_Part, ...], question: Question) -> bool:
    """In any order, unless the question asks about order."""
    is_ordered = not question.words or not _ORDER.isdisjoint(question.words)
    if is_ordered or len(first) > _MAX_LIST:
        return all(map(_is_same_phrase, first, second))
    same = [[_is_same_name(one, other, question) for other in second] for one in first]
    return all(map(any, same)) and all(map(any, zip(*same, strict=True)))


def _is_same_name(first: _Part, second: _Part, question: Question) -> bool:
    """A name may leave out words of the question, and a person's all but the surname."""
    if question.wanted is Wanted.PERSON:
        first, second = _without_origin(first, second), _without_origin(second, first)
    first, second = _without_footnote(first, second), _without_footnote(second, first)
    short, long = sorted(([term.word for term in name] for name in (first, second)), key=len)
    remaining = iter(long)
    if not all(word in remaining for word in short):
        return False
    extra = [term for term in max(first, second, key=len) if term.word not in short]
    if any(term.word in QUALIFIERS or term.word == "of" or term.value for term in extra):
        return False
    if len(short) == len(long) or (extra and all(term.stem in question.stems for term in extra)):
        return True
    is_short_name = short[-1] == long[-1] or short == long[:1]
    return question.wanted is Wanted.PERSON and is_short_name and bool(extra)


def _without_origin(name: _Part, other: _Part) -> _Part:
    """Reads "Ann Lee of Wales" as "Ann Lee", if the other name has no "of"."""
    words = [term.word for term in name]
    has_origin = "of" in words[2:] and all(term.word != "of" for term in other)
    return name[: words.index("of", 2)] if has_origin else name


def _without_footnote(name: _Part, other: _Part) -> _Part:
    """ "Ada Lovelace1" is "Ada Lovelace", but not "Ada Lovelace2"."""
    is_marked = (
        len(name) > 1 and len(other[-1].word) > 3 and name[-1].word.rstrip(digits) == other[-1].word
    )
    return (*name[:-1], other[-1]) if is_marked else name


def _is_same_but_for_question(first: _Part, second: _Part, question: Question) -> bool:
    """To "What kind of sentence…?", "complex" is "a complex sentence"."""
    short, long = sorted((first, second), key=len)
    start = next((at for at, term in enumerate(long) if term.stem not in question.asked), 0)
    start = 0 if _is_same_word(short[0], long[0]) else start
    end = start + len(short)
    is_asked = all(term.stem in question.asked for term in long[end:])
    is_asked &= all(term.stem and term.word not in QUALIFIERS | NEGATIONS for term in long[:start])
    is_new = any(term.stem and term.stem not in question.stems for term in short)
    return is_asked and is_new and _is_same_phrase(short, long[start:end])


def _is_same_phrase(first: _Part, second: _Part) -> bool:
    return len(first) == len(second) and all(map(_is_same_word, first, second))


def _is_same_word(first: Term, second: Term) -> bool:
    """A plural is its singular, except in a name (Roberts) or an abbreviation (https)."""
    if first.word == second.word:
        return True
    short, long = sorted((first.word, second.word), key=len)
    is_plural = long in (short + "s", short + "es") and len(short) > 3 and first.stem == second.stem
    return is_plural and not (first.is_capital and second.is_capital)
