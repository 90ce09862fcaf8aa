"""Finds the name, or the list of names, that answers a question."""

from collections.abc import Iterator
from itertools import islice, takewhile

from controller.corroboration.core.matching.answer.question import Question, Wanted
from controller.corroboration.core.matching.answer.sentences import Head, is_new, overlap
from controller.corroboration.core.matching.answer.spans import (
    MENTIONED,
    Kind,
    Span,
    is_affirmed,
    is_asserted,
    is_restated,
    role_of,
    skip_lead_in,
    term_at,
)
from controller.corroboration.core.matching.answer.terms import Term
from controller.corroboration.core.matching.answer.ties import tie_of
from controller.corroboration.core.matching.answer.vocabulary import (
    AUXILIARIES,
    COPULAS,
    DESCRIPTIONS,
    DOUBTS,
    FILLERS,
    NEGATIONS,
    PLACES,
    PRONOUNS,
    QUALIFIERS,
)

_MAX_NAMES = 12
_PARTICLES = frozenset(
    {"of", "de", "da", "di", "du", "del", "della", "dos", "la", "le", "van", "von", "der", "den"}
    | {"ter", "bin", "ibn", "al", "el"}
)
_STARTS_CLAUSE = AUXILIARIES | PRONOUNS | {"first", "later", "then", "written", "sung"}
_QUANTIFIERS = frozenset({"all", "each", "every", "many", "most", "multiple", "several", "some"})
_Name = tuple[Term, ...]


def find_names(head: Head, question: Question) -> list[Span]:
    """Each new name that may be the answer."""
    terms = head.terms
    if question.wanted is Wanted.YES_OR_NO:
        return []
    if bare := _bare_names(head, question):
        return [bare]
    refers_back = terms[0].word in PRONOUNS | FILLERS and (
        head.is_later or overlap(terms, question)
    )
    if not (is_restated(terms, question) or refers_back or head.is_declared):
        return []
    starts = islice(_new_names(terms, question), _MAX_NAMES)
    return [span for at in starts if (span := _span_at(terms, at, question))]


def _span_at(terms: list[Term], at: int, question: Question) -> Span | None:
    names, end = _name_list(terms, at)
    start = _description_start(terms, at, question)
    role = role_of(terms, start, end, question)
    if role is None or not _is_whole(terms, start, at, end, question):
        return None
    tie = tie_of(terms, start, end, question)
    if sum(term.stem in question.stems for term in terms[at:end]) > 1 and end < len(terms):
        tie = min(tie, MENTIONED)  # It is likely a fuller name of what the question is about.
    if not tie or not is_asserted(terms, start, end, question):
        return None
    region = takewhile(lambda term: term.is_capital or term.word == ",", terms[end:])
    return Span(Kind.NAMES, tuple(names), role, tuple(t.stem for t in region if t.stem), tie)


def _is_name(term: Term) -> bool:
    return term.is_title or (term.is_capital and bool(term.stem) and term.word not in _QUANTIFIERS)


def _name_end(terms: list[Term], at: int) -> int:
    """The end of the capitalized words from a position on, with their particles and numbers."""
    if not _is_name(term_at(terms, at)):
        return at
    end = at + 1
    while (term := term_at(terms, end)).word and term.is_title == terms[at].is_title:
        if term.is_capital or term.value:
            end += 1
        elif term.word in _PARTICLES and _is_name(term_at(terms, end + 1)):
            end += 2
        elif term.word in _PARTICLES and term_at(terms, end + 1).word in _PARTICLES:
            end += 1
        else:
            break
    return end


def _name_list(terms: list[Term], at: int) -> tuple[list[_Name], int]:
    """Reads "A" or "A, B and C". Without an "and", what follows a comma is no part of it."""
    names: list[_Name] = []
    size, end, has_and = 0, at, True
    while (stop := _name_end(terms, at)) > at:
        names.append(tuple(terms[at:stop]))
        if has_and:
            size, end = len(names), stop
        at = stop + (term_at(terms, stop).word == ",")
        has_and = term_at(terms, at).word in ("and", "&")
        at += has_and
        if at == stop:
            break
    return names[:size], end


def _bare_names(head: Head, question: Question) -> Span | None:
    """Names with nothing around them but a lead-in, and for a place, where it lies."""
    terms = head.terms
    names, end = _name_list(terms, skip_lead_in(terms, question))
    rest = [term for term in terms[end:] if term.word != ","]
    is_region = question.wanted is Wanted.PLACE and all(term.is_capital for term in rest)
    if not names or names[0][0].word in NEGATIONS | DOUBTS:
        return None
    if rest and not is_region:
        return Span(Kind.NAMES, tuple(names)) if _is_aside(terms[end:], question) else None
    is_explained = head.is_declared or not head.rest or is_restated(head.rest, question)
    if question.wanted is Wanted.ANYTHING and not is_explained:
        return None
    return Span(Kind.NAMES, tuple(names), detail=tuple(term.stem for term in rest))


def _is_aside(terms: list[Term], question: Question) -> bool:
    """Whether the terms only describe the name before them: ", the English novelist"."""
    words = [term.word for term in terms]
    if (
        words[0] not in (",", "(")
        or not is_affirmed(terms, question)
        or COPULAS.intersection(words)
    ):
        return False
    is_in_brackets = (words[0], words[-1]) == ("(", ")")
    describes = is_in_brackets or not (term_at(terms, 1).is_capital or "and" in words[:4])
    return (describes and question.wanted is Wanted.PERSON) or not any(
        is_new(term, question) for term in terms
    )


def _new_names(terms: list[Term], question: Question) -> Iterator[int]:
    """Where each name with a new word starts. A title is no person or place."""
    at = 0
    while at < len(terms):
        end = _name_end(terms, at)
        may_answer = question.wanted is Wanted.ANYTHING or not terms[at].is_title
        if may_answer and any(is_new(term, question) for term in terms[at:end]):
            yield at
            end = _name_list(terms, at)[1]
        at = max(end, at + 1)


def _description_start(terms: list[Term], at: int, question: Question) -> int:
    """Where "the French author Jules Verne" or "the small town of Bree" starts."""
    if term_at(terms, at - 1).word == "of" and term_at(terms, at - 2).word in PLACES:
        at -= 2
    while at > 0 and _describes(terms, at - 1, question):
        at -= 1
    return at


def _describes(terms: list[Term], at: int, question: Question) -> bool:
    term = terms[at]
    if term.word in ("and", ","):
        return term_at(terms, at - 1).word in DESCRIPTIONS and not terms[at + 1].is_capital
    if term.is_title or term.word.endswith(("ed", "uring", "uding")):
        return False
    return is_new(term, question) or term.word in DESCRIPTIONS


def _is_occupation(word: str) -> bool:
    return word in DESCRIPTIONS or word.endswith(("er", "or", "ist", "ian"))


def _is_whole(terms: list[Term], start: int, at: int, end: int, question: Question) -> bool:
    """Whether the name is the thing meant, unlike in "near Rome", "Al's son" or "Al and others"."""
    before, after = term_at(terms, start - 1).word, term_at(terms, end)
    if (
        ";" in (before, after.word)
        or before == "and"
        or after.word == "'s"
        or any(t.word in QUALIFIERS for t in terms[start:at])
    ):
        return False
    if after.word in ("and", "&"):
        following = term_at(terms, end + 1).word
        return following in _STARTS_CLAUSE or following.endswith("ed")
    is_subject = before in ("", ",", ":")
    if is_subject and start < at and not _is_occupation(terms[at - 1].word):
        return False  # "Italy beat Spain"
    is_adjective = after.word in DESCRIPTIONS or is_new(after, question)
    return is_subject or not is_adjective or after.is_title or after.word.endswith("ed")
