"""Notices that two sentences say different things about one name or number."""

from itertools import groupby
from typing import NamedTuple, Self

from controller.corroboration.core.matching.answer.question import Question, Wanted
from controller.corroboration.core.matching.answer.spans import (
    Span,
)
from controller.corroboration.core.matching.answer.terms import Term
from controller.corroboration.core.matching.answer.vocabulary import (
    FILLERS,
    MAKING,
    NEGATIONS,
    opposites_of,
    stem,
)

_MAX_REPLACED = 2
_ANSWER = "<answer>"
_MAKING_STEMS = frozenset(map(stem, MAKING))
_DIRECTIONS = frozenset({"from", "to", "than", "into"})


class Context(NamedTuple):
    """The stems of the sentence that answers."""

    order: tuple[str, ...]
    """With the answer as one stem, and without the working of an equation."""
    stems: frozenset[str]
    everything: frozenset[str]
    """Those of the other sentences too."""
    sentence: tuple[Term, ...]
    """Without stop words."""
    is_passive: bool
    has_working: bool

    @classmethod
    def of(cls, sentence: list[Term], span: Span, terms: list[Term], question: Question) -> Self:
        answer = {term for part in span.parts for term in part if term.stem}
        words = {term.word for term in sentence}
        kept = []
        for term in sentence:
            is_said = term.stem in question.asked or (term.stem and term.word not in FILLERS)
            if term in answer:
                kept.append(_ANSWER)
            elif term.word in _DIRECTIONS:
                kept.append(term.word)
            elif is_said and ("=" not in words or term.word.isalpha()):
                kept.append(term.stem)
        order = tuple(each for each, _ in groupby(kept))
        others = (term.stem for term in terms if term not in answer and term.word not in FILLERS)
        stems = frozenset(order) - _DIRECTIONS
        content = tuple(term for term in sentence if term.stem)
        return cls(order, stems, frozenset(others), content, "by" in words, "=" in words)

    def contradicts(self, question: Question) -> bool:
        """Whether it has replaced a word of the question with one that may be its opposite."""
        new, missing = self.stems - question.stems - {_ANSWER}, question.asked - self.stems
        if len(new) == len(missing) == 1 and self._is_in_place(min(new), min(missing), question):
            return new.isdisjoint(_MAKING_STEMS)
        return any(opposites_of(word) & missing for word in new) or any(
            opposites_of(word) & new for word in missing
        )

    def _is_in_place(self, new: str, missing: str, question: Question) -> bool:
        """Whether the new stem is a verb or an adjective, where the question has the other."""
        term = next((term for term in self.sentence if term.stem == new), Term("", ""))
        asked = [each for each in map(stem, question.words) if each in question.asked]
        said = [each for each in self.order if each not in _DIRECTIONS]
        is_inflected = term.word.endswith(("ed", "er", "est"))
        if term.is_capital or term.value or missing not in asked:
            return False
        if not is_inflected and _ANSWER not in _neighbours(said, new):
            return False
        return not _neighbours(asked, missing).isdisjoint(_neighbours(said, new))


def _neighbours(stems: list[str], of: str) -> set[str]:
    at = stems.index(of)
    return {*stems[max(at - 1, 0) : at], *stems[at + 1 : at + 2]}


def is_opposed(first: Context, second: Context) -> bool:
    """Whether one has the opposite of the other's word, or has swapped two roles."""
    only_first, only_second = first.stems - second.stems, second.stems - first.stems
    return (
        any(opposites_of(each) & only_second for each in only_first)
        or any(opposites_of(each) & only_first for each in only_second)
        or _is_reversal(first, second)
    )


def is_replacement(first: Context, second: Context, question: Question) -> bool:
    """The same text with a word or two replaced, which may be opposites that no list has."""
    if first.has_working and second.has_working:
        return False
    if _differ_little(first.everything, second.everything):
        are_numbers = all(each[:1].isdigit() for each in first.everything ^ second.everything)
        if are_numbers or question.wanted is Wanted.ANYTHING:
            return True
    shared = first.stems & second.stems
    return _differ_little(first.stems, second.stems) and _frame(first, shared) == _frame(
        second, shared
    )


def _differ_little(first: frozenset[str], second: frozenset[str]) -> bool:
    only_first, only_second = first - second, second - first
    if not NEGATIONS.isdisjoint(only_first | only_second):
        return len(only_first) + len(only_second) <= _MAX_REPLACED
    return 0 < len(only_first) <= _MAX_REPLACED and 0 < len(only_second) <= _MAX_REPLACED


def _frame(context: Context, shared: frozenset[str]) -> list[str]:
    """The shared stems, with a blank for each run of others."""
    stems = (each if each in shared else "" for each in context.order if each not in _DIRECTIONS)
    return [each for each, _ in groupby(stems)]


def _is_reversal(first: Context, second: Context) -> bool:
    """Two things have changed places around a third. To move one thing changes no role."""
    one, other = first.order, second.order
    if first.is_passive != second.is_passive:
        said = [[term.stem for term in each.sentence] for each in (first, second)]
        return len(said[0]) > 2 and said[0] == said[1]
    if sorted(one) != sorted(other) or _is_rotation(one, other):
        return False
    moved = [at for at, each in enumerate(one) if each != other[at]]
    return not _is_rotation(one[moved[0] : moved[-1] + 1], other[moved[0] : moved[-1] + 1])


def _is_rotation(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    return "|".join(("", *first, "")) in "|".join(("", *second, *second, ""))
