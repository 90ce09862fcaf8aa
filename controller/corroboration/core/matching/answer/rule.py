"""Reads values as answers to one question, and gives the verdict on a pair."""

import re
from dataclasses import dataclass, field
from typing import Any

from controller.corroboration.core.matching.answer.candidates import find_spans
from controller.corroboration.core.matching.answer.comparison import details_agree, is_same_answer
from controller.corroboration.core.matching.answer.contrast import (
    Context,
    is_opposed,
    is_replacement,
)
from controller.corroboration.core.matching.answer.question import Wanted, read_question
from controller.corroboration.core.matching.answer.spans import (
    FRAGMENT,
    LINKED,
    SURE,
    Kind,
    Span,
)
from controller.corroboration.core.matching.answer.terms import Term, terms_of
from controller.corroboration.core.matching.answer.vocabulary import NEGATIONS
from controller.corroboration.core.matching.booleans import read_boolean
from controller.corroboration.core.matching.numbers import Tolerance
from controller.corroboration.core.matching.refusals import answering_part
from controller.corroboration.core.matching.rule import Reading, Rule, Verdict
from controller.corroboration.core.matching.text import as_text, words_of
from controller.corroboration.core.matching.tokens import tokenize

_CITATION = re.compile(
    r"(?<=[\s.,\]])\[\^?[0-9]{1,2}\^?\]|(?<=[a-z]{4})\[\^?[0-9]{1,2}\^?\](?=[.\[])|"
    r"(?:(?<=\s)|(?<=[a-z]{5}))[¹²³⁴⁵⁶⁷⁸⁹]{1,3}(?=[.,])"
)
_FIRST_MARK = re.compile(r"(?:^|[:.\n]\s?)1[.)] ")
_LIST_MARK = re.compile(r"(?<!\S)[0-9]{1,2}[.)] ")
_BOXED = re.compile(r"\$?\\boxed\{([^{}]{1,100})\}\$?|^#### ?(?=[-0-9])", re.MULTILINE)
_LINE_END = re.compile(r"(?<=[\w)])\n(?=\n|[A-Z])")


@dataclass(frozen=True, slots=True)
class Answer:
    words: str
    """As the rule "text" reads them."""
    spans: tuple[Span, ...] = ()
    """What it may give as its answer, the surest first."""
    context: Context | None = None
    _hash: int = field(init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_hash", hash(self.words))

    def __hash__(self) -> int:
        return self._hash


class AnswerRule(Rule):
    has_details = True

    def __init__(self, question: str | None, tolerance: Tolerance) -> None:
        self._question = read_question(question or "")
        self._tolerance = tolerance

    def read(self, value: Any) -> Reading | None:
        question, text = self._question, _without_markup(as_text(value))
        tokens = tokenize(text)
        if not (words := words_of(tokens)):
            return None
        is_closed = question.wanted is Wanted.YES_OR_NO or not question.words
        if (is_closed or " " not in words) and (verdict := read_boolean(text)) is not None:
            return Reading(verdict)
        terms = terms_of(tokens, years=question.wanted is not Wanted.QUANTITY)
        if question.wanted is Wanted.YES_OR_NO and (verdict := self._restated(terms)) is not None:
            return Reading(verdict)
        return Reading("answer", self._answer(words, terms))

    def _answer(self, words: str, terms: list[Term]) -> Answer:
        found = find_spans(terms, self._question)
        if not found:
            return Answer(words)
        best, head = found[0]
        context = Context.of(head.terms, best, terms, self._question)
        is_off = not context.has_working and context.contradicts(self._question)
        return Answer(
            words, tuple(span for span, _ in found if span.is_whole or not is_off), context
        )

    def _restated(self, terms: list[Term]) -> bool | None:
        """To "Is the disk full?", "The disk is full" says yes and "The disk is not full" no."""
        question = self._question
        said = [term for term in terms if term.word not in ".!"]
        rest = [term.word for term in said if term.word != "not"]
        asked = [word for word in question.words if word != "?"]
        if question.negations or len(said) - len(rest) > 1 or asked[0] not in rest[1:]:
            return None
        rest.remove(asked[0])
        return not any(term.word in NEGATIONS for term in said) if rest == asked[1:] else None

    def compare(self, first: Answer, second: Answer) -> Verdict:
        if first.words == second.words:
            return Verdict.MATCH
        if not (first.spans and second.spans and first.context and second.context):
            return Verdict.UNRELATED
        pair = self._same_spans(first.spans, second.spans)
        if pair is None:
            one, other = first.spans[0], second.spans[0]
            are_sure = one.tie == other.tie == SURE and one.kind is other.kind
            return Verdict.CONFLICT if are_sure else Verdict.UNRELATED
        if not details_agree(*pair) or is_opposed(first.context, second.context):
            return Verdict.CONFLICT
        if is_replacement(first.context, second.context, self._question):
            return (
                Verdict.CONFLICT
                if pair[0].kind is pair[1].kind is Kind.PHRASE
                else Verdict.UNRELATED
            )
        return Verdict.MATCH

    def _same_spans(
        self, first: tuple[Span, ...], second: tuple[Span, ...]
    ) -> tuple[Span, Span] | None:
        """Both values' best spans, or one's sure answer and any that the other may give."""
        pairs = [
            (one, other)
            for i, one in enumerate(first)
            for j, other in enumerate(second)
            if _may_pair(one, other, i == 0, j == 0)
        ]
        question, tolerance = self._question, self._tolerance
        return next((pair for pair in pairs if is_same_answer(*pair, question, tolerance)), None)


def _may_pair(one: Span, other: Span, is_one_best: bool, is_other_best: bool) -> bool:
    if FRAGMENT in (one.tie, other.tie):
        return SURE in (one.tie, other.tie)
    return (
        (is_one_best and (is_other_best or one.tie >= LINKED))
        or (is_other_best and other.tie >= LINKED)
        or (one.is_whole and other.is_whole)
    )


def _without_markup(text: str) -> str:
    """Drops a disclaimer and citation marks, and spells out the marks of a final answer."""
    text = answering_part(text) or text
    if "2. " in text or "2) " in text:
        text = _LIST_MARK.sub(" ; ", text) if _FIRST_MARK.search(text) else text
    if "[" in text or not text.isascii():
        text = _CITATION.sub("", text)
    return _LINE_END.sub(". ", _BOXED.sub(r". Answer: \1", text))
