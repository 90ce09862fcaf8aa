"""Finds the noun phrases of a long answer that a short one may be giving alone."""

from itertools import groupby

from controller.corroboration.core.matching.answer.question import Question
from controller.corroboration.core.matching.answer.sentences import Head, is_new
from controller.corroboration.core.matching.answer.spans import (
    FRAGMENT,
    Kind,
    Span,
    is_asserted,
    is_restated,
    role_of,
    term_at,
)
from controller.corroboration.core.matching.answer.terms import Term
from controller.corroboration.core.matching.answer.vocabulary import (
    AUXILIARIES,
    COPULAS,
    PREPOSITIONS,
)

_MAX_NEW_BEFORE = 3
_INTRODUCES = COPULAS | PREPOSITIONS | {"called", "named", "titled", ":"}
_CONTINUES = frozenset({"and", "or", "&", "of", "'s", "than", ";"})


def find_fragments(head: Head, question: Question) -> list[Span]:
    """The "geese" of "Rome was saved by geese in 390 BC", if the sentence restates the question.

    It must directly follow the question's words, and be no item of a list and no subject.
    """
    terms = head.terms
    spans = []
    for is_run, run in groupby(range(len(terms)), lambda at: _is_content(terms[at])):
        positions = list(run)
        start, end = positions[0], positions[-1] + 1
        new = [at for at in positions if is_new(terms[at], question)]
        if not (is_run and new and _is_tied(terms, new[0], question) and _ends(terms, end)):
            continue
        role = role_of(terms, new[0], end, question)
        start = start if terms[start].stem not in question.asked else new[0]
        if role is not None and is_asserted(terms, start, end, question):
            spans.append(Span(Kind.PHRASE, (tuple(terms[start:end]),), role, tie=FRAGMENT))
    return spans


def _is_content(term: Term) -> bool:
    return bool(term.stem) and term.word not in _INTRODUCES


def _is_tied(terms: list[Term], at: int, question: Question) -> bool:
    before = terms[:at]
    link = next((term for term in reversed(before) if term.stem), None)
    is_named = term_at(terms, at - 1).word in ("called", "named", "titled")
    if link is None or (is_new(link, question) and not is_named):
        return False
    is_early = sum(is_new(term, question) for term in before) <= _MAX_NEW_BEFORE
    return is_early and is_restated(before, question)


def _ends(terms: list[Term], end: int) -> bool:
    after = term_at(terms, end).word
    if after == ",":
        return all(term.word not in ("and", "or", ",") for term in terms[end + 1 : end + 4])
    return after not in _CONTINUES and after not in AUXILIARIES
