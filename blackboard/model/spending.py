"""Amounts of money, limits on them, and what tasks have cost."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field, computed_field

from blackboard.model.fields import field_error
from blackboard.model.record import Frozen

SpendingKind = Literal["agent", "attribute", "run", "chain"]

NANOS = 10**9
"""Amounts are stored as whole billionths of a dollar, so that their sums are exact."""
MAX_DOLLARS = 1_000_000

_PERIODS = {
    "second": 1,
    "minute": 60,
    "hour": 3600,
    "day": 86_400,
    "week": 7 * 86_400,
    "month": 30 * 86_400,
}
_LIMIT = re.compile(r"\s*\$?([-+]?(?:[0-9]{1,20}\.?|[0-9]{0,20}\.[0-9]{1,20}))\s*(?:/\s*(.*?))?\s*")


def to_nanos(dollars: float) -> int:
    return round(dollars * NANOS)


def format_dollars(dollars: float) -> str:
    """Shows cents, and for a smaller amount as many digits as it needs."""
    whole, fraction = f"{dollars:,.{2 if dollars >= 1 else 6}f}".split(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def _from_decimal(amount: Any) -> Any:
    return float(amount) if isinstance(amount, Decimal) else amount


Dollars = Annotated[
    float,
    Field(strict=True, ge=0, le=MAX_DOLLARS, allow_inf_nan=False),
    BeforeValidator(_from_decimal),
]

MaxDollars = Annotated[
    float,
    Field(strict=True, ge=1 / NANOS, le=MAX_DOLLARS, allow_inf_nan=False),
    BeforeValidator(_from_decimal),
]


class SpendLimit(NamedTuple):
    dollars: float
    period: str | None
    """None for a total."""

    @property
    def seconds(self) -> int | None:
        return _PERIODS[self.period] if self.period else None

    def __str__(self) -> str:
        return f"{format_dollars(self.dollars)} {f'per {self.period}' if self.period else 'in all'}"


def parse_limit(given: Any) -> SpendLimit:
    """Reads "20/day", or a number of dollars in all."""
    if isinstance(given, int | float | Decimal) and not isinstance(given, bool):
        dollars, period = given, None
    elif isinstance(given, str) and len(given) < 100 and (found := _LIMIT.fullmatch(given)):
        dollars, period = float(found[1]), found[2] and found[2].lower()
    else:
        raise field_error('must be dollars for a period, such as "20/day", or a number of dollars')
    if period is not None and period not in _PERIODS:
        raise field_error(f'has the unknown period "{period}": use one of {", ".join(_PERIODS)}')
    if dollars != dollars or not 1 / NANOS <= dollars <= MAX_DOLLARS:
        raise field_error(f"must be above 0, and at most {MAX_DOLLARS:,} dollars")
    return SpendLimit(float(dollars), period)


def _check_limit(given: Any) -> Any:
    parse_limit(given)
    return _from_decimal(given)


Limit = Annotated[str | float, BeforeValidator(_check_limit)]


class Spending(Frozen):
    """What the tasks of one agent, attribute, run or chain have cost."""

    name: str
    usd: float
    tokens: int
    tasks: int
    """How many tasks reported a cost."""
    promotions: int | None = None
    """For an attribute: its promotions since its first reported cost."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def usd_per_promotion(self) -> float | None:
        """For an attribute that has promotions: what one has cost on average."""
        return self.usd / self.promotions if self.promotions else None
