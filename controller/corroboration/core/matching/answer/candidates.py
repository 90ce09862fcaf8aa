"""Collects what a value may be giving as its answer."""

from controller.corroboration.core.matching.answer.fragments import find_fragments
from controller.corroboration.core.matching.answer.names import find_names
from controller.corroboration.core.matching.answer.phrases import find_phrases
from controller.corroboration.core.matching.answer.question import Question, Wanted
from controller.corroboration.core.matching.answer.sentences import Head, find_heads
from controller.corroboration.core.matching.answer.spans import (
    FRAGMENT,
    SURE,
    Span,
    is_affirmed,
)
from controller.corroboration.core.matching.answer.terms import Term
from controller.corroboration.core.matching.answer.values import find_values

_MAX_SPANS = 8


def find_spans(terms: list[Term], question: Question) -> list[tuple[Span, Head]]:
    """The surest spans, each with its sentence, and the whole phrase if no span is sure."""
    is_sum = any(term.word == "=" for term in terms) and any(w[0].isdigit() for w in question.words)
    wants_value = is_sum or question.wanted in (Wanted.QUANTITY, Wanted.DATE)
    found: list[tuple[Span, Head]] = []
    for number, head in enumerate(find_heads(terms, question)):
        spans = find_values(head, question) if wants_value else find_names(head, question)
        is_sure = any(span.tie == SURE for span in spans)
        if number == 0 and not is_sure:
            spans += find_phrases(head, question)
        if not is_sure and question.wanted is not Wanted.YES_OR_NO and not wants_value:
            spans += find_fragments(head, question)
        found += ((span, head) for span in spans)
        if is_sure and not _lacks_agent(spans, question):
            break
        if question.wanted is Wanted.ANYTHING or not is_affirmed(head.terms, question):
            break
    if any(span.role == "to" for span, _ in found) and "from" not in question.words:
        found = [each for each in found if each[0].role != "from"]
    found.sort(key=lambda each: (-each[0].tie, each[0].role != question.role != ""))
    best = found[0][0].tie if found else 0
    kept = (best,) if best == SURE else (best, FRAGMENT)
    return [each for each in found if each[0].tie in kept or each[0].is_whole][:_MAX_SPANS]


def _lacks_agent(spans: list[Span], question: Question) -> bool:
    """To "Who plays the queen?", "The queen is Ann." may go on: "She is played by Bea."."""
    return question.role == "agent" and all(span.role != "agent" for span in spans)
