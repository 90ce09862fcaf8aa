"""Finds an answer that is neither a value nor a name. All of its words count."""

from controller.corroboration.core.matching.answer.question import Question, Wanted
from controller.corroboration.core.matching.answer.sentences import Head, is_new
from controller.corroboration.core.matching.answer.spans import (
    LINKED,
    MENTIONED,
    SURE,
    Kind,
    Span,
    clause_end,
    is_affirmed,
    is_restated,
    role_of,
    skip_lead_in,
    term_at,
)
from controller.corroboration.core.matching.answer.terms import Term
from controller.corroboration.core.matching.answer.vocabulary import (
    ASIDES,
    COPULAS,
    FILLERS,
    PREPOSITIONS,
)
from controller.corroboration.core.matching.dates import Day
from controller.corroboration.core.matching.tokens import PUNCTUATION

_PARTS = FILLERS - ASIDES
_IGNORED = PUNCTUATION - {"'", '"'}


def find_phrases(head: Head, question: Question) -> list[Span]:
    """All from the first new term to the last, and the first noun phrase if the rest only adds."""
    terms = head.terms
    new = [at for at, term in enumerate(terms) if is_new(term, question)]
    stop = clause_end(terms, new[0] + 1) if new else len(terms)
    if not is_affirmed(terms[stop:], question._replace(negations=0)):
        return []
    if not new or not _frames_answer(terms, new[0], stop, question):
        is_cut = head.rest and not head.is_declared and stop == len(terms)
        part = _part(terms[skip_lead_in(terms, question) : stop])
        return [Span(Kind.PHRASE, (part,), is_whole=True)] if part and not is_cut else []
    start, end = _widen(terms, new[0], max(at for at in new if at < stop) + 1)
    role = role_of(terms, start, end, question)
    if role is None or not is_affirmed(terms[:start] + terms[end:stop], question):
        return []
    cut = _addition_start(terms, start, end, question)
    whole = Span(Kind.PHRASE, (_part(terms[start:end]),), role, is_whole=True)
    if cut is None:
        # Names or values that were found in it are the better guess.
        is_long = any(not term.stem for term in terms[start:end])
        return [
            whole._replace(tie=MENTIONED)
            if is_long
            else whole._replace(tie=SURE if question.wanted is Wanted.ANYTHING else LINKED)
        ]
    first = Span(Kind.PHRASE, (_part(terms[start:cut]),), role, tie=LINKED)
    return [first, whole._replace(tie=MENTIONED)]


def _part(terms: list[Term]) -> tuple[Term, ...]:
    return tuple(term for term in terms if term.word not in _IGNORED)


def _addition_start(terms: list[Term], start: int, end: int, question: Question) -> int | None:
    """Where "the retina" ends in "…are in the retina, a layer of the eye". None if nowhere."""
    at = next((at for at in range(start, end) if not terms[at].stem), None)
    before = term_at(terms, start - 1).word
    is_complement = (
        before in COPULAS
        or before in (":", "called", "as")
        or (before in PREPOSITIONS and question.wanted is Wanted.PLACE)
    )
    if at is None or not is_complement or not is_affirmed(terms[start:end], question):
        return None
    if terms[at].word in ("on", "in") and at + 2 == end and isinstance(terms[at + 1].value, Day):
        return at
    rest = {term.word for term in terms[at:end]}
    if terms[at].word == "," and (terms[at + 1].word == "with" or not terms[at + 1].is_capital):
        is_list = any(term.word in ("and", ",") for term in terms[at + 1 : at + 4])
        return None if is_list or rest & COPULAS else at
    return at if terms[at].word == "(" else None


def _frames_answer(terms: list[Term], first: int, stop: int, question: Question) -> bool:
    """Whether the question's words surround the answer, and are not just a part of it."""
    mentioned = question.asked.intersection(term.stem for term in terms[:stop])
    has_link = any(term.word in COPULAS or term.word == ":" for term in terms[:stop])
    return len(mentioned) > 1 or (bool(mentioned) and (has_link or is_restated(terms, question)))


def _widen(terms: list[Term], start: int, end: int) -> tuple[int, int]:
    """Takes in a last word such as the "on" of "turned on", and fillers such as "primary"."""
    while term_at(terms, start - 1).word in _PARTS:
        start -= 1
    while term_at(terms, end).word in _PARTS or (end == len(terms) - 1 and not terms[end].stem):
        end += 1
    return start, end
