"""How surely a sentence gives one of its names as the answer."""

from controller.corroboration.core.matching.answer.question import Question, Wanted
from controller.corroboration.core.matching.answer.sentences import is_new
from controller.corroboration.core.matching.answer.spans import (
    LINKED,
    MENTIONED,
    SURE,
    is_covered,
    term_at,
)
from controller.corroboration.core.matching.answer.terms import Term
from controller.corroboration.core.matching.answer.vocabulary import (
    COPULAS,
    DESCRIPTIONS,
    MAKING,
    PLACES,
    PREPOSITIONS,
)
from controller.corroboration.core.matching.tokens import PUNCTUATION

_PLACE_PREPOSITIONS = frozenset({"in", "at", "on", "to", "from", "of", "within", "into"})
_INTRODUCES = COPULAS | {":", "called", "named", "titled"}
_SPOTS = PLACES | {"location", "locations", "places", "area"}
_PEOPLE = DESCRIPTIONS | {"man", "woman", "person", "1"}
_CLOSING = {",": ",", "(": ")"}


def tie_of(terms: list[Term], start: int, end: int, question: Question) -> int:
    """From `MENTIONED` to `SURE`, or 0 if the name between the two positions is no answer."""
    before, after = term_at(terms, start - 1).word, term_at(terms, end).word
    is_subject = not before or (before in (",", ":") and after and after not in PUNCTUATION)
    if is_subject and (
        (tie := _tie_of_subject(terms[end:], question)) or after not in PREPOSITIONS
    ):
        return tie
    if not before:
        return 0
    is_linked = _follows_question(terms, start, question)
    if before in _INTRODUCES:
        # In "The girl is Ann, played by Bea", the answer may yet come.
        is_open = question.wanted is Wanted.PERSON and any(t.word == "by" for t in terms[end:])
        if is_linked and not is_open and _asks_all(terms[:start], question):
            return SURE
        return LINKED if is_linked else MENTIONED
    if question.wanted is Wanted.PERSON:
        if before == "by":
            return _tie_of_agent(term_at(terms, start - 2), is_linked)
        is_asked = before not in PREPOSITIONS - {"as", "to"} or before in question.words
        if before == "," and term_at(terms, start - 2).word in DESCRIPTIONS:
            return MENTIONED
        return LINKED if is_linked and is_asked and before != "(" else 0
    if question.wanted is Wanted.PLACE:
        if before == ",":
            return LINKED if term_at(terms, start - 2).is_capital else 0
        if before in _PLACE_PREPOSITIONS:
            return LINKED if is_linked or term_at(terms, start - 2).word in _SPOTS else MENTIONED
        return LINKED if is_linked and before not in ("by", "(") else 0
    return MENTIONED if is_linked and before not in PUNCTUATION else 0


def _asks_all(terms: list[Term], question: Question) -> bool:
    """Whether the terms are little else than the question, and most of it."""
    is_plain = question.wanted is not Wanted.ANYTHING or not any(is_new(t, question) for t in terms)
    return is_plain and is_covered(terms, question)


def _tie_of_agent(before: Term, is_linked: bool) -> int:
    """In "a song by Ann" she may be the answer, but not in "reviewed by Ann"."""
    if is_linked:
        return LINKED if before.word in DESCRIPTIONS or before.is_capital else SURE
    return LINKED if before.word in MAKING or not before.word.endswith(("ed", "en")) else 0


def _tie_of_subject(rest: list[Term], question: Question) -> int:
    """A subject answers only if its predicate is the question's: not in "Redis is healthy"."""
    rest = rest[_predicate_start(rest) :]
    predicate = [term for term in rest if term.stem in question.asked or is_new(term, question)]
    if not predicate or question.wanted is Wanted.PLACE:
        return 0
    if not is_new(predicate[0], question):
        return SURE
    # "Ann developed the…" and "Ann is the only woman to…" go on to the question's words.
    if predicate[0].word in MAKING or predicate[0].word in _PEOPLE:
        is_asked = any(term.stem in question.asked for term in predicate[:4])
    else:
        is_noun = rest[0].word in COPULAS and term_at(rest, 2).stem in question.asked
        is_asked = is_noun and is_covered(rest, question)
    return LINKED if is_asked else 0


def _predicate_start(rest: list[Term]) -> int:
    """Skips what describes the subject: "Ann, an actor, played" or "Emma by Jane Austen is"."""
    first = term_at(rest, 0).word
    if first in _CLOSING:
        closings = (at + 1 for at in range(1, len(rest)) if rest[at].word == _CLOSING[first])
        return next(closings, len(rest))
    if first in ("by", "from") and term_at(rest, 1).is_capital:
        return next((at for at in range(1, len(rest)) if not rest[at].is_capital), len(rest))
    return 0


def _follows_question(terms: list[Term], start: int, question: Question) -> bool:
    """Whether the word before is the question's, also in "written and directed by"."""
    if term_at(terms, start - 3).word == "and" and term_at(terms, start - 4).stem in question.asked:
        return True
    link = next((term for term in reversed(terms[:start]) if term.stem), None)
    return link is None or not is_new(link, question) or link.is_capital or link.value is not None
