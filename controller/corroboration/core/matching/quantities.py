"""Reads a number with its sign, magnitude and unit: `-$4.2B`, `1.5 GB`, `60 miles per hour`."""

from decimal import Decimal
from typing import NamedTuple

from controller.corroboration.core.matching.numerals import EXACT, read_number
from controller.corroboration.core.matching.tokens import Token, word_at
from controller.corroboration.core.matching.units import (
    CURRENCIES,
    DOLLARS,
    NO_UNIT,
    Unit,
    unit_named,
)

_SUFFIXES = {"k": 10**3, "m": 10**6, "mm": 10**6, "b": 10**9, "t": 10**12}
_TEMPERATURES = {"c": "celsius", "f": "fahrenheit"} | {n: n for n in ("celsius", "fahrenheit")}
_MAX_PARTS = 3


class Quantity(NamedTuple):
    number: Decimal
    """In the unit that it was written in."""
    unit: Unit

    @property
    def amount(self) -> Decimal:
        """In its dimension's base unit."""
        return EXACT.multiply(self.number, self.unit.scale)


def read_quantity(tokens: list[Token], at: int) -> tuple[Quantity, int] | None:
    """The quantity that starts at a token, and the position after it."""
    is_negative = word_at(tokens, at) in ("minus", "negative")
    currency, at = _read_currency(tokens, at + is_negative)
    if (found := read_number(tokens, at)) is None:
        return None
    number, at = found
    if magnitude := _suffix(tokens, at, is_money=currency is not None):
        number, at = EXACT.multiply(number, magnitude), at + 1
    unit, end = _read_unit(tokens, at)
    if currency is None or (currency.dimension == "usd" and unit.dimension in CURRENCIES):
        at = end  # "$5 CAD" is Canadian.
    else:
        unit, at = currency, end if unit == currency else at
    quantity = Quantity(number, unit)
    if unit is not NO_UNIT:
        quantity, at = _read_rate(tokens, *_add_smaller_units(tokens, quantity, at))
    return quantity._replace(number=quantity.number.copy_negate()) if is_negative else quantity, at


def _read_currency(tokens: list[Token], at: int) -> tuple[Unit | None, int]:
    word = word_at(tokens, at)
    if word in DOLLARS and word_at(tokens, at + 1) == "$" and tokens[at + 1].is_attached:
        return Unit(DOLLARS[word]), at + 2
    is_symbol = word in CURRENCIES or (len(word) == 1 and not word.isalnum())
    unit = unit_named(word) if is_symbol else None
    return (unit, at + 1) if unit and unit.dimension in CURRENCIES else (None, at)


def _suffix(tokens: list[Token], at: int, *, is_money: bool) -> int | None:
    """`$5m` and `5M` are millions, but `5m` and `5 m` are metres."""
    if word_at(tokens, at) not in _SUFFIXES:
        return None
    word, written, is_attached = tokens[at]
    is_money = is_money or _read_unit(tokens, at + 1)[0].dimension in CURRENCIES
    is_magnitude = is_money or (is_attached and written in ("k", "K", "M", "B"))
    return _SUFFIXES[word] if is_magnitude else None


def _read_unit(tokens: list[Token], start: int) -> tuple[Unit, int]:
    at = start + (word_at(tokens, start) == "-" and tokens[start].is_attached)
    word, following = word_at(tokens, at), word_at(tokens, at + 1)
    if word in DOLLARS and following in ("dollar", "dollars"):
        return Unit(DOLLARS[word]), at + 2
    if (word, following) == ("per", "cent"):
        return Unit("percent"), at + 2
    if (word, following) in (("pounds", "sterling"), ("british", "pounds")):
        return Unit("gbp"), at + 2
    power = {"square": "2", "sq": "2", "cubic": "3"}.get(word, "")
    at += bool(power)
    unit = unit_named(tokens[at].written) if at < len(tokens) else None
    if unit is None:
        return NO_UNIT, start
    at += 1
    if unit.dimension == "degrees" and word_at(tokens, at) in _TEMPERATURES:
        return Unit(_TEMPERATURES[tokens[at].word]), at + 1
    if word_at(tokens, at) == "^" and word_at(tokens, at + 1) in ("2", "3"):
        power, at = tokens[at + 1].word, at + 2
    if power:
        unit = Unit(f"{unit.dimension}^{power}", EXACT.power(unit.scale, int(power)))
    return unit, at


def _add_smaller_units(tokens: list[Token], quantity: Quantity, at: int) -> tuple[Quantity, int]:
    """Reads on, in "1 hour and 30 minutes"."""
    for _ in range(_MAX_PARTS):
        found = read_number(tokens, at + (word_at(tokens, at) == "and"))
        if found is None or found[0] < 0 or quantity.number < 0:
            break
        unit, end = _read_unit(tokens, found[1])
        if unit.dimension != quantity.unit.dimension or unit.scale >= quantity.unit.scale:
            break
        number = EXACT.add(EXACT.divide(quantity.amount, unit.scale), found[0])
        quantity, at = Quantity(number, unit), end
    return quantity, at


def _read_rate(tokens: list[Token], quantity: Quantity, at: int) -> tuple[Quantity, int]:
    """Rates over different periods are different dimensions: $1 an hour is not $24 a day."""
    if word_at(tokens, at) in ("/", "per", "a", "an", "each", "every"):
        period, end = _read_unit(tokens, at + 1)
        if period is not NO_UNIT:
            dimension = f"{quantity.unit.dimension}/{period_name(period)}"
            unit = Unit(dimension, quantity.unit.scale)
            return Quantity(quantity.number, _NAMED_RATES.get(unit, unit)), end
    return quantity, at


def period_name(period: Unit) -> str:
    """What follows the "/" in the dimension of a rate."""
    return f"{period.scale} {period.dimension}"


_NAMED_RATES = {
    Unit(f"{data}/1 time", Decimal(size)): Unit(f"{data}/time", Decimal(size))
    for data in ("bits", "bytes")
    for size in ("1e3", "1e6", "1e9")
} | {
    Unit("length/3600 time", Decimal("1609.344")): Unit("mph"),
    Unit("length/3600 time", Decimal(1000)): Unit("kph"),
}
