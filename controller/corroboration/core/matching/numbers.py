"""The rule "number": the same quantity, within a tolerance."""

from decimal import Decimal
from typing import Any, NamedTuple, Self

from controller.corroboration.core.matching.quantities import read_quantity
from controller.corroboration.core.matching.rule import Reading, Rule, Verdict
from controller.corroboration.core.matching.text import as_text, words_of
from controller.corroboration.core.matching.tokens import tokenize, word_at

APPROXIMATELY = frozenset(
    {"about", "approx", "approximately", "around", "circa", "exactly", "roughly", "~", "≈"}
)
_MAX_CHARS = 200


class Amount(NamedTuple):
    value: Decimal
    """In its dimension's base unit."""
    scale: Decimal
    """The size of the unit that it was written in."""


class Tolerance(NamedTuple):
    absolute: Decimal = Decimal(0)
    """In the smaller of the units that the two numbers were written in."""
    relative: Decimal = Decimal(0)
    """A share of the larger number."""

    @classmethod
    def of(cls, tolerance: float | str | None) -> Self:
        text = str(tolerance or 0).strip()
        return cls(relative=Decimal(text[:-1]) / 100) if text[-1] == "%" else cls(Decimal(text))

    def allows(self, first: Amount, second: Amount) -> bool:
        limit = self.absolute * min(first.scale, second.scale)
        if self.relative:
            limit = self.relative * max(abs(first.value), abs(second.value))
        return abs(first.value - second.value) <= limit


class NumberRule(Rule):
    """Words after the quantity count as part of its unit: "5 apples" is not "5 pears"."""

    def __init__(self, tolerance: Tolerance) -> None:
        self._tolerance = tolerance
        self.has_details = any(tolerance)

    def read(self, value: Any) -> Reading | None:
        text = as_text(value)
        tokens = tokenize(text.strip().strip('"')) if len(text) <= _MAX_CHARS else []
        start = int(word_at(tokens, 0) in APPROXIMATELY)
        start += start and word_at(tokens, 1) == "."
        if (found := read_quantity(tokens, start)) is None:
            return None
        quantity, end = found
        # The number's last token comes along, since a mark after a digit may mean feet or inches.
        rest = words_of(tokens[end - 1 :]).partition(" ")[2]
        block = (quantity.unit.dimension, rest)
        if self.has_details:
            return Reading(block, Amount(quantity.amount, quantity.unit.scale))
        return Reading((block, quantity.amount))

    def compare(self, first: Amount, second: Amount) -> Verdict:
        return Verdict.MATCH if self._tolerance.allows(first, second) else Verdict.CONFLICT

    def distance(self, first: Amount, second: Amount) -> float:
        return float(abs(first.value - second.value))
