"""Numbers, durations and times as people write them, in a file's cell or on the command line.

Each reader raises `ValueError` with words that follow the text: '"high" is not a number…'.
"""

import json
import math
import re
import unicodedata
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from typing import Any

_NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d{1,3})?"
_UNITS = {
    spelling: seconds
    for spellings, seconds in {
        "ms": 0.001,
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": 86_400,
        "w week weeks": 604_800,
    }.items()
    for spelling in spellings.split()
}
_TRUTH = dict.fromkeys(["true", "t", "yes", "y", "1", "x", "wahr", "vrai", "verdadero"], True)
_TRUTH |= dict.fromkeys(["false", "f", "no", "n", "0", "falsch", "faux", "falso"], False)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower()


def read_share(text: str) -> float:
    """`0.8`, `0,8` or `80%`."""
    match = re.fullmatch(rf"\+?({_NUMBER})\s*(%?)", _plain(text))
    if match is None:
        raise ValueError("is not a number from 0 to 1; write it as 0.8 or 80%")
    number = Decimal(match[1].replace(",", "."))
    share = float(number / 100 if match[2] else number)
    if share > 1:
        hint = (
            f"; if it is a percentage, write {match[1]}%" if not match[2] and share <= 100 else ""
        )
        raise ValueError(f"is above {'100%' if match[2] else '1'}{hint}")
    return share


def read_seconds(text: str) -> float:
    """`90`, `1.5h`, `1h 30m` or `01:30:00`."""
    plain = _plain(text)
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


def read_truth(text: str) -> bool:
    if (truth := _TRUTH.get(_plain(text))) is None:
        raise ValueError("is neither true nor false")
    return truth


def read_time(text: str, *, day_first: bool | None = None) -> datetime:
    """A date with or without a time, or seconds since 1970. It has a zone if the text has one."""
    plain = " ".join(_plain(text).upper().split())
    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{12,13}", plain):
        unit = 1000 if plain.isdigit() and len(plain) > 10 else 1
        return datetime.fromtimestamp(float(plain) / unit, UTC)
    plain = re.sub(r" ?(UTC|GMT)$", "Z", plain)
    try:
        return datetime.fromisoformat(plain)
    except ValueError:
        pass
    date, clock = _split_clock(plain)
    try:
        return datetime.fromisoformat(f"{_iso_date(date, day_first)}T{clock}")
    except _Ambiguous:
        raise
    except ValueError:
        raise ValueError("is not a time; write it as 2026-03-31 or 2026-03-31T14:05:00Z") from None


class _Ambiguous(ValueError):
    pass


def _split_clock(text: str) -> tuple[str, str]:
    match = re.search(r"(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(AM|PM)? ?(Z|[+-][\d:]+)?$", text)
    if match is None:
        return text, "00:00"
    hour = int(match[1])
    if match[3] and hour <= 12:
        hour = hour % 12 + (12 if match[3] == "PM" else 0)
    return text[: match.start()].rstrip("T, "), f"{hour:02}{match[2]}{match[4] or ''}"


_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"


def _iso_date(text: str, day_first: bool | None) -> str:
    parts = re.findall(r"\d+|[A-Z]+", re.sub(r"^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*", "", text))
    first, second, third = parts
    if len(first) == 4 and first.isdigit():
        year, month, day = parts
    elif len(third) != 4:
        raise _Ambiguous("has no four-digit year; write it as 2026-03-31")
    else:
        if first.isalpha() or second.isalpha():
            day_first = second.isalpha()
        elif day_first is None:
            if "." not in text and int(first) != int(second) and max(int(first), int(second)) <= 12:
                raise _Ambiguous(
                    "may have the day or the month first; write it as 2026-03-31, "
                    "or pass --dates day-first or --dates month-first"
                )
            day_first = "." in text or int(first) > 12
        year, month, day = (third, second, first) if day_first else (third, first, second)
    if month.isalpha():
        (number,) = (n for n, name in enumerate(_MONTHS.split(), 1) if name.startswith(month))
        month = str(number)
    return f"{year}-{month:0>2}-{day:0>2}"


def read_zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("is not a time zone such as Europe/Berlin") from None


def read_moment(text: str) -> int | datetime:
    """A `seq`, a time, or a duration with a unit, which means that long ago."""
    if text.isascii() and text.isdigit():
        return int(text)
    try:
        return datetime.now(UTC) - timedelta(seconds=read_seconds(text.removesuffix(" ago")))
    except (ValueError, OverflowError):
        pass
    try:
        return read_time(text)
    except ValueError:
        raise ValueError(
            "is not a moment; write a seq (42), a time (2026-03-31T14:05) or an age (10m)"
        ) from None


def read_json(text: str) -> Any:
    """Strict JSON: no `NaN`, and no key twice, since one of the two would be lost."""
    try:
        return _STRICT.decode(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"is not JSON ({error.msg} at character {error.pos + 1})") from None
    except RecursionError:
        raise ValueError("is nested too deeply") from None


def _refuse_constant(name: str) -> None:
    raise ValueError(f"holds {name}, which is not JSON")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f'has the key "{key}" twice')
        members[key] = value
    return members


_STRICT = json.JSONDecoder(parse_constant=_refuse_constant, object_pairs_hook=_object)
