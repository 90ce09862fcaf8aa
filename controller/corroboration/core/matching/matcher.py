"""Turns a policy's rule into a matcher, which parses values and compares them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from blackboard.model.values import value_key
from controller.corroboration.core.matching.answer.rule import AnswerRule
from controller.corroboration.core.matching.booleans import BooleanRule
from controller.corroboration.core.matching.dates import DateRule
from controller.corroboration.core.matching.fields import FieldsRule, read_value
from controller.corroboration.core.matching.numbers import NumberRule, Tolerance
from controller.corroboration.core.matching.refusals import answering_part
from controller.corroboration.core.matching.rule import MAX_CHARS, Reading, Rule, Verdict
from controller.corroboration.core.matching.text import TextRule, as_text, words_of
from controller.corroboration.core.matching.tokens import tokenize

MatchRule: TypeAlias = str | float | Mapping[str, Any]
"""A rule's name, a tolerance, or a rule for each field."""

_MAX_ABSTENTION_CHARS = 200


class Form(NamedTuple):
    """A value as one matcher reads it. It holds the value's words, so it is never stored."""

    key: str
    """The value's `value_key`."""
    reading: Reading | None
    abstains: bool
    rank: tuple[int, int, int, str, str]
    """The clearest wording has the lowest."""


class Matcher:
    """Compares the values of topics that share a rule and a question. It keeps no state."""

    def __init__(
        self,
        rule: MatchRule,
        *,
        tolerance: float | str | None = None,
        question: str | None = None,
        abstain: Iterable[Any] = (),
    ) -> None:
        self.rule = _build(rule, tolerance, question)
        self._is_answer = rule == "answer"
        abstain = list(abstain)
        self._abstain = {value_key(value) for value in abstain}
        texts = (value for value in abstain if isinstance(value, str) and rule != "exact")
        self._abstain_words = {_words(text[:MAX_CHARS]) for text in texts} - {""}

    def parse(self, value: Any, key: str | None = None) -> Form:
        """`key` is the value's `value_key`, if the caller has it."""
        key = key or value_key(value)
        abstains = key in self._abstain or self._declines(value)
        reading = None if abstains else read_value(self.rule, value)
        return Form(key, reading, abstains, _rank(value, key))

    def _declines(self, value: Any) -> bool:
        if not isinstance(value, str):
            return self._is_answer and value is None
        if self._is_answer and answering_part(value) is None:
            return True
        is_short = 0 < len(value) <= _MAX_ABSTENTION_CHARS
        return bool(self._abstain_words) and is_short and _words(value) in self._abstain_words

    def compare(self, first: Form, second: Form) -> Verdict:
        if first.abstains or second.abstains:
            return Verdict.UNRELATED
        if first.key == second.key:
            return Verdict.MATCH
        one, other = first.reading, second.reading
        if one is None or other is None:
            return Verdict.UNRELATED
        if one.block != other.block:
            return Verdict.CONFLICT
        if one.detail == other.detail:
            return Verdict.MATCH
        return self.rule.compare(one.detail, other.detail)


def _words(text: str) -> str:
    return words_of(tokenize(text))


def _rank(value: Any, key: str) -> tuple[int, int, int, str, str]:
    """The fewest words, then a typed value, then capitals and accents, then the shortest."""
    if not isinstance(value, str):
        return 0, 0, len(as_text(value)), key, repr(value)[:MAX_CHARS]
    text = value[:MAX_CHARS]
    plainness = 1 + (text.islower() or text.isupper()) + text.isascii()
    return len(text.split()), plainness, len(value), key, text


def _build(rule: MatchRule, tolerance: float | str | None, question: str | None) -> Rule:
    match rule:
        case Mapping():
            return FieldsRule({name: _build(r, tolerance, question) for name, r in rule.items()})
        case "exact":
            return Rule()
        case "text":
            return TextRule()
        case "date":
            return DateRule()
        case "boolean":
            return BooleanRule()
        case "answer":
            return AnswerRule(question, Tolerance.of(tolerance))
        case "number":
            return NumberRule(Tolerance.of(tolerance))
        case _:
            return NumberRule(Tolerance.of(rule))
