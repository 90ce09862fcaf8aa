"""Units and currencies, by their English names and symbols."""

from decimal import Decimal
from typing import NamedTuple


class Unit(NamedTuple):
    dimension: str
    scale: Decimal = Decimal(1)
    """Its size in the dimension's base unit."""


NO_UNIT = Unit("")

# For each dimension: a size and its names, then the next. A name with a capital needs that case.
_MEASURES = {
    "time": """1e-9 ns nanosecond; 1e-6 μs microsecond; 1e-3 ms msec millisecond; 1 s sec second;
        60 min minute; 3600 h hr hour; 86400 d day; 604800 wk week""",
    "months": "1 mo month; 12 yr year; 120 decade",
    "length": """1e-9 nm nanometer nanometre; 1e-6 μm micron; 1e-3 mm millimeter millimetre;
        0.01 cm centimeter centimetre; 1 m meter metre; 1000 km kilometer kilometre;
        0.0254 inch inches; 0.3048 ft foot feet; 0.9144 yd yard; 1609.344 mi mile""",
    "mass": """1e-6 μg mcg microgram; 1e-3 mg milligram; 1 g gram; 1000 kg kilo kilogram;
        1e6 tonne; 28.349523125 oz ounce; 453.59237 lb pound""",
    "volume": "1e-3 ml milliliter millilitre; 0.01 cl; 0.1 dl; 1 l liter litre",
    "gallons": "1 gal gallon",
    "tons": "1 ton",
    "bytes": """1 byte; 1e3 kb kilobyte; 1e6 mb megabyte; 1e9 gb gigabyte; 1e12 tb terabyte;
        1e15 pb petabyte; 1024 kib kibibyte; 1048576 mib mebibyte; 1073741824 gib gibibyte;
        1099511627776 tib tebibyte""",
    "bits": "1 bit; 1e3 Kb kbit kilobit; 1e6 Mb mbit megabit; 1e9 Gb gbit gigabit; 1e12 Tb",
    "bits/time": "1e3 kbps; 1e6 mbps; 1e9 gbps",
    "bytes/time": "1e3 kBps KBps; 1e6 MBps; 1e9 GBps",
    "frequency": "1e-3 mHz; 1 hz hertz; 1e3 khz kilohertz; 1e6 mhz megahertz; 1e9 ghz gigahertz",
    "power": "1e-3 mW milliwatt; 1 w watt; 1e3 kw kilowatt; 1e6 MW megawatt; 1e9 gw gigawatt",
    "energy": "1 wh; 1e3 kwh; 1e6 MWh; 1e9 gwh",
    "voltage": "1e-3 mV millivolt; 1 v volt; 1e3 kv kilovolt",
    "mph": "1 mph",
    "kph": "1 kph kmh",
    "percent": "1 % percent pct",
    "degrees": "1 ° deg degree",
    "celsius": "1 celsius centigrade",
    "fahrenheit": "1 fahrenheit",
    "kelvin": "1 kelvin",
}
_CURRENCIES = {
    "usd": "1 $ usd dollar; 0.01 ¢ cent",
    "eur": "1 € eur euro",
    "gbp": "1 £ gbp",
    "jpy": "1 ¥ jpy yen",
    "inr": "1 ₹ inr rupee",
    "cny": "1 cny rmb yuan",
    "krw": "1 ₩ krw",
} | {code: f"1 {code}" for code in ("aud", "brl", "cad", "chf", "hkd", "mxn", "nzd", "sek", "sgd")}

CURRENCIES = frozenset(_CURRENCIES)
DOLLARS = {"us": "usd", "c": "cad", "ca": "cad", "canadian": "cad", "a": "aud", "au": "aud"} | {
    "australian": "aud", "nz": "nzd", "hk": "hkd", "s": "sgd", "r": "brl", "mx": "mxn",
}  # fmt: skip
"""The currency of a "$" or "dollars" that follows this word."""

_UNITS = {
    name: Unit(dimension, Decimal(size))
    for dimension, table in (_MEASURES | _CURRENCIES).items()
    for size, *names in map(str.split, table.split(";"))
    for name in names
}


def unit_named(written: str) -> Unit | None:
    word = written.casefold()
    singular = word.removesuffix("s") if len(word) > 2 else word
    return _UNITS.get(written) or _UNITS.get(word) or _UNITS.get(singular)
