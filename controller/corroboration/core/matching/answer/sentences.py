"""Picks the sentence of a value that answers the question."""

from itertools import islice, takewhile
from typing import NamedTuple

from controller.corroboration.core.matching.answer.question import Question, Wanted
from controller.corroboration.core.matching.answer.terms import Term
from controller.corroboration.core.matching.answer.vocabulary import (
    CORRECTIONS,
    DOUBTS,
    FILLERS,
    NEGATIONS,
    PRONOUNS,
)

_HEARSAY = frozenset({"think", "believe", "believed", "say", "said", "claim", "often", "commonly"})
_MAX_SHORT_TERMS = 8
_MAX_HEADS = 3
_MAX_TERMS = 150
"""No answer is sought in a longer sentence."""
_CONCLUDING = frozenset({"so", "therefore", "thus", "hence"})


class Head(NamedTuple):
    terms: list[Term]
    rest: list[Term]
    """The sentences after it."""
    is_declared: bool = False
    """It follows "the answer is"."""
    is_later: bool = False
    """An earlier sentence has named the question's subject."""


def is_new(term: Term, question: Question) -> bool:
    """Whether the term says something that the question does not."""
    return bool(term.stem) and term.stem not in question.stems and term.word not in FILLERS


def find_heads(terms: list[Term], question: Question) -> list[Head]:
    """The declared answer, or the conclusion of working, or the first sentences with a new term."""
    spans = _sentences(terms)
    if not spans:
        return []
    for start, end in reversed(spans):
        if (at := _after_declaration(terms, start, end)) is not None:
            return _head(terms, at, end, is_declared=True)
    if question.wanted is Wanted.QUANTITY:
        spans = [span for span in spans if any(term.value for term in terms[slice(*span)])] or spans
        if terms[spans[-1][0]].word in _CONCLUDING or any(term.word == "=" for term in terms):
            return _head(terms, *spans[-1])
        return _head(terms, *max(spans, key=lambda span: overlap(terms[slice(*span)], question)))
    if terms[spans[-1][0]].word in _CONCLUDING:
        return _head(terms, *spans[-1])
    spans[0] = _after_heading(terms, *spans[0], question)
    news = (span for span in spans if any(is_new(term, question) for term in terms[slice(*span)]))
    heads = [_head(terms, *span) for span in list(islice(news, _MAX_HEADS)) or spans[:1]]
    return [head for (head,) in takewhile(bool, heads)]


def _after_heading(terms: list[Term], start: int, end: int, question: Question) -> tuple[int, int]:
    """Skips a heading that repeats the question, if a whole sentence follows its colon."""
    colon = next((at for at in range(start, end - 1) if terms[at].word == ":"), start)
    is_sentence = (
        overlap(terms[colon:end], question) > 1 or terms[min(colon + 1, end - 1)].word in PRONOUNS
    )
    return (colon + 1 if is_sentence and overlap(terms[start:colon], question) > 1 else start), end


def _sentences(terms: list[Term]) -> list[tuple[int, int]]:
    ends = [at for at, term in enumerate(terms) if term.word in (".", "!", "?")]
    starts = [0, *(end + 1 for end in ends)]
    return [span for span in zip(starts, [*ends, len(terms)], strict=True) if span[0] < span[1]]


def _after_declaration(terms: list[Term], start: int, end: int) -> int | None:
    for at in range(start, end - 2):
        if terms[at].word == "answer" and terms[at + 1].word in ("is", ":"):
            opening = terms[max(start, at - 2) : at]
            if all(not term.stem or term.word in FILLERS for term in opening):
                return at + 2 + (terms[at + 2].word == ":")
    return None


def overlap(sentence: list[Term], question: Question) -> int:
    return len(question.asked.intersection(term.stem for term in sentence))


def takes_back(sentence: list[Term], rest: list[Term]) -> bool:
    """Whether a "but…" disputes the words before it, and does not just add to it."""
    following = takewhile(lambda term: term.word != ".", rest[1:])
    words = [term.word for term in following if term.word != ","]
    is_hearsay = any(term.word in _HEARSAY for term in sentence)
    return (
        is_hearsay or len(words) <= _MAX_SHORT_TERMS or not (NEGATIONS | DOUBTS).isdisjoint(words)
    )


def _head(terms: list[Term], start: int, end: int, *, is_declared: bool = False) -> list[Head]:
    """Empty if the sentence is a question, or what follows takes it back."""
    if (terms[start].word, terms[min(start + 1, end - 1)].word) == ("as", "of"):
        start = next((at + 1 for at in range(start, end) if terms[at].word == ","), start)
    rest = terms[end + 1 :]
    opening = rest[0].word if rest else ""
    is_question = end < len(terms) and terms[end].word == "?"
    is_corrected = any(term.word in CORRECTIONS for term in rest)
    is_opposed = opening == "or" or (
        opening in ("but", "however") and takes_back(terms[start:end], rest)
    )
    if is_question or is_corrected or is_opposed or opening in NEGATIONS:
        return []
    return (
        [Head(terms[start:end], rest, is_declared, start > 0)]
        if 0 < end - start <= _MAX_TERMS
        else []
    )
