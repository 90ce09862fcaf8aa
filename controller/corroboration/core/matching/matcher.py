"""Turns a policy's rule into a matcher, which parses values and compares them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from blackboard.model.values import value_key
from controller.corroboration.core.matching.fields import FieldsRule, read_value
from controller.corroboration.core.matching.numbers import NumberRule, Tolerance
from controller.corroboration.core.matching.rule import Reading, Rule, Verdict
from controller.corroboration.core.matching.text import TextRule

MatchRule: TypeAlias = str | float | Mapping[str, Any]
"""A rule's name, a tolerance, or a rule for each field."""


class Form(NamedTuple):
    """A value as one matcher reads it. It holds the value's words, so it is never stored."""

    key: str
    """The value's `value_key`."""
    reading: Reading | None
    abstains: bool
    rank: tuple[int, int, str, str]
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
        self._abstain = {value_key(value) for value in abstain}

    def parse(self, value: Any, key: str | None = None) -> Form:
        """`key` is the value's `value_key`, if the caller has it."""
        key = key or value_key(value)
        abstains = key in self._abstain or (self._is_answer and value in (None, ""))
        reading = None if abstains else read_value(self.rule, value)
        size = len(value) if isinstance(value, str) else 0
        return Form(key, reading, abstains, (0, size, key, ""))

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


def _build(rule: MatchRule, tolerance: float | str | None, question: str | None) -> Rule:
    match rule:
        case Mapping():
            return FieldsRule({name: _build(r, tolerance, question) for name, r in rule.items()})
        case "exact":
            return Rule()
        case "text" | "date" | "boolean" | "answer":
            return TextRule()
        case "number":
            return NumberRule(Tolerance.of(tolerance))
        case _:
            return NumberRule(Tolerance.of(rule))
