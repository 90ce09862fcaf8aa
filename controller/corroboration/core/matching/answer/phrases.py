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
    is_covered,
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
_LINKS = COPULAS | {"called", "as"}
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
    return _complement(terms[:stop], new[0], question) + _framed(terms, new, stop, question)


def _complement(terms: list[Term], first: int, question: Question) -> list[Span]:
    """The end of "The organelle that is responsible for ATP production is the mitochondrion"."""
    links = [at for at, term in enumerate(terms) if term.word in _LINKS and at > first]
    if not links or not _is_question_again(terms[: links[-1]], question):
        return []
    start = links[-1] + 1
    end = next((at for at in range(start, len(terms)) if not terms[at].stem), len(terms))
    is_last = end == len(terms) or terms[end].word == ","
    if not (is_last and start < end and is_new(terms[start], question)):
        return []
    is_said = is_affirmed(terms, question) and not any(t.word == "and" for t in terms[end:])
    return [Span(Kind.PHRASE, (_part(terms[start:end]),), tie=LINKED)] if is_said else []


def _is_question_again(terms: list[Term], question: Question) -> bool:
    """Whether they are one clause that is mostly a question of some length."""
    asked = sum(term.stem in question.asked for term in terms)
    is_mostly_asked = asked >= max(3, sum(is_new(term, question) for term in terms))
    return is_mostly_asked and is_covered(terms, question)


def _framed(terms: list[Term], new: list[int], stop: int, question: Question) -> list[Span]:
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
        return None if is_list or rest & {"is", "are", "was", "were"} else at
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
