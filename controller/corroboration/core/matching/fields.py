"""The rule for objects: each named field matches under its own rule."""

from collections.abc import Hashable, Mapping
from typing import Any

from blackboard.model.values import value_key
from controller.corroboration.core.matching.rule import MAX_CHARS, Reading, Rule, Verdict


def read_value(rule: Rule, value: Any) -> Reading | None:
    return None if isinstance(value, str) and len(value) > MAX_CHARS else rule.read(value)


class FieldsRule(Rule):
    """A field that is missing or null matches only one that is missing or null."""

    def __init__(self, rules: Mapping[str, Rule]) -> None:
        self._rules = dict(sorted(rules.items()))
        self._inexact = [rule for rule in self._rules.values() if rule.has_details]
        self.has_details = bool(self._inexact)

    def read(self, value: Any) -> Reading | None:
        if not isinstance(value, dict) or all(value.get(name) is None for name in self._rules):
            return None
        blocks: list[Hashable] = []
        details = []
        for name, rule in self._rules.items():
            field = value.get(name)
            reading = read_value(rule, field)
            blocks.append(value_key(field) if reading is None else (reading.block,))
            if rule.has_details:
                details.append(reading and reading.detail)
        # A lone detail is passed on as it is, so that any number of amounts can be sorted.
        return Reading(tuple(blocks), details[0] if len(details) == 1 else tuple(details))

    def compare(self, first: Any, second: Any) -> Verdict:
        verdicts = (rule.compare(one, other) for rule, one, other in self._differing(first, second))
        return (
            Verdict.MATCH if all(each is Verdict.MATCH for each in verdicts) else Verdict.CONFLICT
        )

    def distance(self, first: Any, second: Any) -> float:
        return sum(rule.distance(one, other) for rule, one, other in self._differing(first, second))

    def _differing(self, first: Any, second: Any) -> list[tuple[Rule, Any, Any]]:
        if len(self._inexact) == 1:
            first, second = (first,), (second,)
        fields = zip(self._inexact, first, second, strict=True)
        return [(rule, one, other) for rule, one, other in fields if one != other]
