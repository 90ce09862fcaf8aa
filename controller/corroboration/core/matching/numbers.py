"""The rule "number": the same quantity, within a tolerance."""

from decimal import Decimal
from typing import Any, NamedTuple, Self

from blackboard.model.topics.votes import number_in
from controller.corroboration.core.matching.rule import Reading, Rule, Verdict


class Tolerance(NamedTuple):
    absolute: Decimal = Decimal(0)
    relative: Decimal = Decimal(0)

    @classmethod
    def of(cls, tolerance: float | str | None) -> Self:
        text = str(tolerance or 0).strip()
        return cls(relative=Decimal(text[:-1]) / 100) if text[-1] == "%" else cls(Decimal(text))

    def allows(self, first: Decimal, second: Decimal) -> bool:
        return abs(first - second) <= self.absolute + self.relative * max(abs(first), abs(second))


class NumberRule(Rule):
    def __init__(self, tolerance: Tolerance) -> None:
        self._tolerance = tolerance

    def read(self, value: Any) -> Reading | None:
        if number_in(value) is None:
            return None
        amount = Decimal(str(value))
        return Reading("", amount) if any(self._tolerance) else Reading(amount)

    def compare(self, first: Decimal, second: Decimal) -> Verdict:
        return Verdict.MATCH if self._tolerance.allows(first, second) else Verdict.CONFLICT

    def distance(self, first: Decimal, second: Decimal) -> float:
        return float(abs(first - second))
