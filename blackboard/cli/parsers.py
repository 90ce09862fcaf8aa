"""Parses numbers, durations, times and JSON from a file's cell or from the command line.

Errors are `ValueError`s whose message completes a sentence about the input: '"high" is not a…'.
"""

import json
import math
import re
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from typing import Any

from blackboard.model.values import normalize_unicode

_NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d{1,3})?"
_UNITS = {
    name: seconds
    for names, seconds in {
        "ms": 0.001,
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": 86_400,
        "w week weeks": 604_800,
    }.items()
    for name in names.split()
}
_BOOLEANS = dict.fromkeys(["true", "t", "yes", "y", "1", "x", "wahr", "vrai", "verdadero"], True)
_BOOLEANS |= dict.fromkeys(["false", "f", "no", "n", "0", "falsch", "faux", "falso"], False)


def _normalize(text: str) -> str:
    return normalize_unicode("NFKC", text).strip().lower()


def parse_fraction(text: str) -> float:
    """`0.8`, `0,8` or `80%`."""
    match = re.fullmatch(rf"\+?({_NUMBER})\s*(%?)", _normalize(text))
    if match is None:
        raise ValueError("is not a number from 0 to 1; write it as 0.8 or 80%")
    number = Decimal(match[1].replace(",", "."))
    fraction = float(number / 100 if match[2] else number)
    if fraction > 1:
        may_be_percent = not match[2] and fraction <= 100
        hint = f"; if it is a percentage, write {match[1]}%" if may_be_percent else ""
        raise ValueError(f"is above {'100%' if match[2] else '1'}{hint}")
    return fraction


def parse_duration(text: str) -> float:
    """`90`, `1.5h`, `1h 30m` or `01:30:00`."""
    plain = _normalize(text)
    if clock := re.fullmatch(r"(\d+):([0-5]\d):([0-5]\d)", plain):
        return float(int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3]))
    if re.search(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?!\d)", plain):
        raise ValueError("may have a thousands separator or three decimals; write it without")
    if re.fullmatch(_NUMBER, plain):
        plain += "s"
    part = rf"({_NUMBER})\s*([a-z]+)\s*"
    parts = re.findall(part, plain) if len(plain) < 100 else []
    if not parts or re.sub(part, "", plain) or any(unit not in _UNITS for _, unit in parts):
        raise ValueError("is not a duration; write seconds, or 90s, 15m, 2h or 7d")
    seconds = sum(float(number.replace(",", ".")) * _UNITS[unit] for number, unit in parts)
    if not math.isfinite(seconds):
        raise ValueError("is too long")
    return seconds


def parse_bool(text: str) -> bool:
    if (boolean := _BOOLEANS.get(_normalize(text))) is None:
        raise ValueError("is neither true nor false")
    return boolean


def parse_time(text: str, *, day_first: bool | None = None, zone: tzinfo | None = None) -> datetime:
    """A date with or without a time, or seconds since 1970. It has a zone if the text has one.

    `zone` says what an abbreviation with several meanings, such as CST, stands for.
    """
    plain = " ".join(_normalize(text).upper().split())
    if re.fullmatch(r"\d{9,10}(\.\d+)?", plain):
        return datetime.fromtimestamp(float(plain), UTC)
    if re.fullmatch(r"\d{12,13}|\d{16}|\d{19}", plain):
        micros = int(plain + "000") if len(plain) < 16 else int(plain[:16])
        return datetime.fromtimestamp(0, UTC) + timedelta(microseconds=micros)
    if re.fullmatch(r"[3-5]\d{4}(\.\d+)?", plain):  # A spreadsheet's days, from 1982 to 2064.
        return datetime.fromisoformat("1899-12-30") + timedelta(seconds=round(float(plain) * 86400))
    try:
        return datetime.fromisoformat(plain)
    except ValueError:
        from blackboard.cli.written_times import parse_written_time

        return parse_written_time(plain, day_first, zone)


def parse_timezone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("is not a time zone such as Europe/Berlin") from None


def parse_at(text: str) -> int | datetime:
    """A `seq`, a time, or an age: a duration with a unit, counted back from now."""
    if text.isascii() and text.isdigit():
        return int(text)
    try:
        return datetime.now(UTC) - timedelta(seconds=parse_duration(text.removesuffix(" ago")))
    except (ValueError, OverflowError):
        pass
    try:
        return parse_time(text)
    except ValueError:
        raise ValueError(
            "is not a point in history; write a seq (42), a time (2026-03-31T14:05) or an age (10m)"
        ) from None


def parse_json(text: str) -> Any:
    """Strict JSON: no `NaN`, and no key twice, since one of the two would be lost."""
    try:
        return _STRICT_DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"is not JSON ({error.msg} at character {error.pos + 1})") from None
    except RecursionError:
        raise ValueError("is nested too deeply") from None


def parse_json_object(text: str) -> dict[str, Any]:
    if not isinstance(parsed := parse_json(text), dict):
        raise ValueError("is not a JSON object")
    return parsed


def _reject_constant(name: str) -> None:
    raise ValueError(f"holds {name}, which is not JSON")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f'has the key "{key}" twice')
        members[key] = value
    return members


_STRICT_DECODER = json.JSONDecoder(parse_constant=_reject_constant, object_pairs_hook=_unique_keys)
