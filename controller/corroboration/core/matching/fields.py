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

    def read(self, value: Any) -> Reading | None:
        if not isinstance(value, dict) or all(value.get(name) is None for name in self._rules):
            return None
        blocks: list[Hashable] = []
        details = []
        for name, rule in self._rules.items():
            field = value.get(name)
            reading = read_value(rule, field)
            blocks.append(value_key(field) if reading is None else (reading.block,))
            details.append(reading and reading.detail)
        return Reading(tuple(blocks), tuple(details))

    def compare(self, first: tuple[Any, ...], second: tuple[Any, ...]) -> Verdict:
        for rule, one, other in zip(self._rules.values(), first, second, strict=True):
            if one != other and rule.compare(one, other) is not Verdict.MATCH:
                return Verdict.CONFLICT
        return Verdict.MATCH

    def distance(self, first: tuple[Any, ...], second: tuple[Any, ...]) -> float:
        fields = zip(self._rules.values(), first, second, strict=True)
        return sum(rule.distance(one, other) for rule, one, other in fields if one != other)
