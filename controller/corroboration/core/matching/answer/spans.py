"""The part of a sentence that is the answer, and its place in that sentence."""

from enum import Enum, auto
from typing import NamedTuple

from controller.corroboration.core.matching.answer.question import Question, Wanted
from controller.corroboration.core.matching.answer.sentences import takes_back
from controller.corroboration.core.matching.answer.terms import Term
from controller.corroboration.core.matching.answer.vocabulary import (
    COPULAS,
    DOUBTS,
    FILLERS,
    NEGATIONS,
    PREPOSITIONS,
)
from controller.corroboration.core.matching.tokens import PUNCTUATION

_NOTHING = Term("", "")
_LEAD_INS = COPULAS | {"it", "that", "because", "due", "think", "believe", "probably", "likely"} | {
    "would",
    "about", "approximately", "around", "roughly", "definitely", "so", "therefore",
}  # fmt: skip
_CONTRASTS = frozenset({"but", "though", "although"})
_OBJECTIONS = (NEGATIONS | DOUBTS) - _CONTRASTS
_PLAIN_PREPOSITIONS = frozenset({"in", "at", "on", "as", "within", "during", "via", "through"})
_ADDS = frozenset({"specifically", "particularly", "especially", "including", "such"}) | {
    "meaning",
    "which",
    "who",
    "where",
}


FRAGMENT, MENTIONED, LINKED, SURE = -1, 1, 2, 3


class Kind(Enum):
    VALUE = auto()
    """A quantity or a date."""
    NAMES = auto()
    PHRASE = auto()


class Span(NamedTuple):
    kind: Kind
    parts: tuple[tuple[Term, ...], ...]
    """One, or each name of a list."""
    role: str = ""
    """How it is tied to the question's words: "agent", "object" or a preposition."""
    detail: tuple[str, ...] = ()
    """What a quantity counts, or where a place lies. If two have some, they must share it."""
    tie: int = SURE
    """How surely the sentence gives this as its answer: from `FRAGMENT` to `SURE`."""
    is_whole: bool = False
    """It is a phrase with all that its clause says."""


def term_at(terms: list[Term], at: int) -> Term:
    """An empty term past either end."""
    return terms[at] if 0 <= at < len(terms) else _NOTHING


def is_restated(terms: list[Term], question: Question) -> bool:
    """Whether the terms repeat enough of the question to be about it."""
    mentioned = question.asked.intersection(term.stem for term in terms)
    return len(mentioned) >= 2 or 2 * len(mentioned) >= len(question.asked) > 0


def is_covered(terms: list[Term], question: Question) -> bool:
    """Whether the terms repeat most of the question."""
    mentioned = question.asked.intersection(term.stem for term in terms)
    return 3 * len(mentioned) >= 2 * len(question.asked) > 0


def is_affirmed(terms: list[Term], question: Question) -> bool:
    """Whether the terms are free of doubt, and negated only as the question is."""
    words = [term.word for term in terms if not term.is_title or term.stem in question.asked]
    if not DOUBTS.intersection(words).issubset(question.words):
        return False
    negations = sum(word in NEGATIONS for word in words)
    if negations == question.negations:
        return True
    return not negations and question.asked.isdisjoint(term.stem for term in terms)


def is_asserted(terms: list[Term], start: int, end: int, question: Question) -> bool:
    """Whether the sentence affirms the answer that lies between two positions.

    An "or" well before it offers no other answer, and a later aside casts no doubt on it.
    """
    stop = clause_end(terms, end)
    is_complete = is_restated(terms[:start], question)
    for at in range(end, stop):
        following = {term.word for term in terms[at + 1 : at + 4]}
        is_aside = terms[at].word == "," and is_complete and following.isdisjoint(_OBJECTIONS)
        if is_aside or (is_complete and terms[at].word in ("if", "when", "after")):
            stop = at
            break
    start = max(start - 1, 0)
    opening = [term for term in terms[:start] if term.word != "or"]
    contrast = next((at for at in range(stop, len(terms)) if terms[at].word in _CONTRASTS), None)
    if contrast is not None and takes_back(terms[:contrast], terms[contrast:]):
        return False
    return is_affirmed(opening + terms[start:stop], question)


def clause_end(terms: list[Term], start: int) -> int:
    """Where an explanation of the answer starts, or else the sentence's end."""
    for at in range(start, len(terms)):
        word = terms[at].word
        is_apart = terms[at - 1].word == "," or terms[at - 1].is_capital
        if word in ("because", "since") or (word in _ADDS and is_apart):
            return at
    return len(terms)


def skip_lead_in(terms: list[Term], question: Question) -> int:
    """Skips "I think it is" or "probably", and after a question "in" or "by"."""
    for at, term in enumerate(terms[:-1]):
        before, word, after = term_at(terms, at - 1).word, term.word, terms[at + 1].word
        if not (
            word in _LEAD_INS
            or word in PUNCTUATION
            or (word == "i" and after in ("think", "believe"))
            or (before, word) in (("due", "to"), ("because", "of"))
            or (word in ("in", "at", "on") and question.words)
            or (word == "by" and question.wanted is Wanted.PERSON)
        ):
            return at
    return max(len(terms) - 1, 0)


def role_of(terms: list[Term], start: int, end: int, question: Question) -> str | None:
    """None if the terms have a role that the question does not ask about."""
    before, after = term_at(terms, start - 1), term_at(terms, end).word
    if after == "'s":
        return None
    if before.word in PREPOSITIONS:
        role = _role_after(before.word, term_at(terms, start - 2), question)
    elif (
        any(term.stem in question.asked for term in terms[:start])
        and before.word not in PUNCTUATION
    ):
        role = "object" if before.stem in question.asked and before.word not in FILLERS else ""
    elif after in COPULAS:
        role = "object" if term_at(terms, end + 2).word == "by" else ""
    else:
        role = "agent" if after and after not in PUNCTUATION else ""
    return None if {role, question.role} == {"agent", "object"} else role


def _role_after(preposition: str, head: Term, question: Question) -> str | None:
    """ "The city of Rome" is Rome, but "the mayor of Rome" and "larger than Rome" are not."""
    if preposition in _PLAIN_PREPOSITIONS:
        return ""
    if preposition in ("to", "from") and question.role == "agent" and head.stem in question.asked:
        return None
    if preposition not in ("of", "than"):
        return "agent" if preposition == "by" else preposition
    words = [word for word in question.words if word not in PUNCTUATION]
    is_asked = preposition in (words[0], words[-1]) or (
        words[0] in ("what", "which") and head.word in words[1:2]
    )
    return "" if is_asked or head.word in FILLERS or head.word == "because" else None
