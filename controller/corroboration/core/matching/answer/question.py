"""Reads what a question asks for."""

import re
from enum import Enum, auto
from typing import NamedTuple

from controller.corroboration.core.matching.answer.terms import Term, terms_of
from controller.corroboration.core.matching.answer.vocabulary import (
    AUXILIARIES,
    NEGATIONS,
    QUESTION_WORDS,
)
from controller.corroboration.core.matching.quantities import Quantity
from controller.corroboration.core.matching.rule import MAX_CHARS
from controller.corroboration.core.matching.tokens import tokenize
from controller.corroboration.core.matching.units import CURRENCIES, Unit, unit_named


class Wanted(Enum):
    YES_OR_NO = auto()
    QUANTITY = auto()
    DATE = auto()
    PERSON = auto()
    PLACE = auto()
    ANYTHING = auto()


_MEASURES = (
    "number|amount|total|sum|cost|price|population|percent|percentage|average|difference|age|"
    "length|height|weight|distance|area|volume|speed|size|rate|profit|revenue|probability"
)
_CUES = {
    Wanted.QUANTITY: r"\bhow (?:many|much|long|old|far|tall|high|big|large|fast|deep|wide|heavy)\b|"
    rf"\b(?:calculate|compute)\b|\b(?:what|find|determine)\b (?:\S+ ){{0,4}}?(?:{_MEASURES})\b",
    Wanted.DATE: r"^when\b|\bwhen (?:is|was|were|are|did|does|do|will)\b|"
    r"\b(?:what|which) (?:year|date|day|month)\b",
    Wanted.PERSON: r"\bwhom?\b",
    Wanted.PLACE: r"\bwhere\b",
    Wanted.ANYTHING: r"\b(?:what|which|why|how)\b",
}
_CUE = re.compile("|".join(f"(?P<{wanted.name}>{cue})" for wanted, cue in _CUES.items()))
_SENTENCE_END = re.compile(
    r"(?<=[a-z0-9)]{2}[.?!])(?<!Mr\.)(?<!Mrs\.)(?<!Dr\.)(?<!St\.)\s+(?=[A-Z])"
)


class Question(NamedTuple):
    wanted: Wanted
    stems: frozenset[str]
    """All that it mentions, but for the options that it offers."""
    asked: frozenset[str]
    """The stems of the sentence that asks, without any that set the scene."""
    words: tuple[str, ...]
    """All words of that sentence."""
    negations: int
    role: str
    """ "Who called Ann?" asks for the "agent", and "Who did Ann call?" for the "object"."""
    units: frozenset[Unit]
    """Those that a bare number may be in."""


def read_question(text: str) -> Question:
    sentences = _SENTENCE_END.split(text[-MAX_CHARS:].strip())
    asking = next((each for each in reversed(sentences) if "?" in each), sentences[-1])
    terms = terms_of(tokenize(asking), years=False)
    words = tuple(term.word for term in terms)
    wanted = _wanted(words)
    options = _options(terms) if wanted is not Wanted.QUANTITY else set()
    everything = (
        terms if len(sentences) == 1 else terms_of(tokenize(text[-MAX_CHARS:]), years=False)
    )
    stems = {term.stem for term in everything if term.stem} - options
    return Question(
        wanted,
        frozenset(stems),
        frozenset(stems.intersection(t.stem for t in terms if t.word not in ("many", "much"))),
        words,
        sum(word in NEGATIONS for word in words),
        _role(words),
        _units(terms, everything),
    )


def _wanted(words: tuple[str, ...]) -> Wanted:
    text = " ".join(words)
    if "yes or no" in text or "true or false" in text:
        return Wanted.YES_OR_NO
    # The question itself may follow an opening clause: "If it rains, is the match off?"
    last_clause = text.rpartition(" , ")[2].partition(" ")[0]
    first = words[0] if words else ""
    is_closed = first in AUXILIARIES or (last_clause in AUXILIARIES and first not in QUESTION_WORDS)
    is_closed &= " how m" not in text
    if is_closed and not text.startswith(("can you", "could you", "do you know")):
        return Wanted.ANYTHING if "or" in words and "or not" not in text else Wanted.YES_OR_NO
    cues = [Wanted[str(cue.lastgroup)] for cue in _CUE.finditer(text)]
    if Wanted.QUANTITY in cues and first not in QUESTION_WORDS:
        return Wanted.QUANTITY
    return cues[0] if cues else Wanted.ANYTHING


def _role(words: tuple[str, ...]) -> str:
    if not words or words[0] not in ("who", "whom", "which", "what"):
        return ""
    at = next((at for at, word in enumerate(words[:4]) if word in AUXILIARIES), 0)
    if at and words[at] in ("do", "does", "did") and words[at + 1 : at + 2] != ("not",):
        return "object" if words[0] != "who" or len(words) <= 6 else ""
    verb = words[1:2] if words[0] == "what" else words[2:3]  # "What eats…", "Which bird eats…"
    has_verb = not at and words[0] in ("what", "which") and "".join(verb).endswith(("s", "ed"))
    has_verb &= len(words) > 3 and not {"of", "happened", "happens"}.intersection(words[:3])
    return "agent" if has_verb or (words[0] == "who" and at != 1) else ""


def _options(terms: list[Term]) -> set[str]:
    """The stems on both sides of "or", and in a list before it. They are answers, not context."""
    words = [term.word for term in terms]
    is_offered = (words[:1] and words[0] in AUXILIARIES) or not {",", ":", "-"}.isdisjoint(words)
    if "or" not in words or "not" in words or "no" in words or not is_offered:
        return set()
    at = words.index("or")
    after = [term.stem for term in terms[at + 1 : at + 5]] + [""]
    size = after.index("") or 1
    options = set(after[:size])
    while at > 0:
        at -= words[at - 1] == ","
        options.update(term.stem for term in terms[max(at - size, 0) : at])
        at -= size
        if at < 1 or words[at - 1] != ",":
            break
        if any(word in QUESTION_WORDS for word in words[max(at - size - 3, 0) : at]):
            break
    return options


def _units(asking: list[Term], everything: list[Term]) -> frozenset[Unit]:
    named = {unit for term in asking if len(term.word) > 1 and (unit := unit_named(term.word))}
    words = {term.word for term in asking}
    if words & {"old", "age"}:
        named.add(unit_named("year") or Unit(""))
    if "percentage" in words:
        named.add(Unit("percent"))
    given = {term.value.unit for term in everything if isinstance(term.value, Quantity)}
    return frozenset(named | {unit for unit in given if unit.dimension in CURRENCIES or not named})
