"""Reads a time that is not ISO 8601 with dateutil, and refuses whatever dateutil would guess."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any

from dateutil import parser

_NOT_A_TIME = "is not a time; write it as 2026-03-31 or 2026-03-31T14:05:00Z"
_MAX_CHARS = 100
_ZONE_HOURS = {
    name: hours
    for hours, names in {
        -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "PDT MST", -6: "MDT", -5: "EST CDT", -4: "EDT",
        0: "WET", 1: "CET WEST MEZ", 2: "CEST EET MESZ SAST", 3: "EEST MSK", 8: "HKT SGT AWST",
        9: "JST KST", 10: "AEST", 11: "AEDT", 12: "NZST", 13: "NZDT",
    }.items()
    for name in names.split()
}  # fmt: skip
"""Abbreviations with one usual meaning. CST, IST and BST have several."""
_RESPELLINGS = (
    (r"(?:GMT|UTC)(?=[+-]\d)", " "),  # dateutil reads GMT+2 as POSIX does: two hours west.
    (r"([+-]\d\d:?\d\d) (?:\(.*\)|[A-Z]{3,5})$", r"\1"),  # JavaScript and Go add the zone's name.
    (r"(?<=/\d{4}):", " "),  # Web servers' logs.
    (r"(?<!\d)((?:1[3-9]|2\d|00)(?::\d\d)+) ?[AP]M", r"\1"),
    (r" ?[年月] ?", "-"),
    (r"日", " "),
)
_NUMERIC_DATE = re.compile(r"(?<![\d:])(\d{1,4})([-/. ]) ?(\d\d?)[-/. ] ?\d{1,4}(?![\d:])")


class _Names(parser.parserinfo):
    MONTHS: Any = [  # noqa: RUF012
        tuple(names[-1][:end] for end in range(3, 10)) for names in parser.parserinfo.MONTHS
    ]


class _NoDefault(datetime):
    """dateutil fills in its default date by `replace`."""

    def replace(self, **parts: Any) -> Any:  # type: ignore[override]
        if not parts.keys() >= {"year", "month", "day"}:
            raise ValueError
        return datetime(**parts)  # noqa: DTZ001


_PARSER = parser.parser(_Names())


def parse_written_time(text: str, day_first: bool | None, zone: tzinfo | None) -> datetime:
    """`text` is in capitals. Raises `ValueError`."""
    if len(text) > _MAX_CHARS:
        raise ValueError(_NOT_A_TIME)
    for pattern, replacement in _RESPELLINGS:
        text = re.sub(pattern, replacement, text)
    numeric = _NUMERIC_DATE.search(text)
    is_day_first = _is_day_first(numeric, day_first) if numeric else False
    unknown: list[str] = []

    def zone_of(name: str | None, seconds: int | None) -> tzinfo | None:
        if seconds is None and name in _ZONE_HOURS:
            seconds = 3600 * _ZONE_HOURS[name]
        if seconds is None and name:
            unknown.append(name)
        return None if seconds is None else timezone(timedelta(seconds=seconds))

    try:
        time = _PARSER.parse(text, _NoDefault(2000, 1, 1), tzinfos=zone_of, dayfirst=is_day_first)
    except (ValueError, ArithmeticError):
        raise ValueError(_NOT_A_TIME) from None
    if str(time.year) not in text and day_first is None:
        raise ValueError(
            "has no four-digit year; write it as 2026-03-31, or if the year is last, "
            "pass --dates day-first or --dates month-first"
        )
    # dateutil swaps a day and a month that do not fit the order it was given.
    if numeric and time.month != int(numeric[3 if is_day_first or len(numeric[1]) == 4 else 1]):
        raise ValueError(_NOT_A_TIME)
    return _in_named_zone(time, unknown[0], zone) if unknown else time


def _is_day_first(date: re.Match[str], given: bool | None) -> bool:
    if len(date[1]) == 4:
        return False
    if given is not None:
        return given
    first, second = int(date[1]), int(date[3])
    if date[2] != "." and first != second and max(first, second) <= 12:
        raise ValueError(
            "may have the day or the month first; write it as 2026-03-31, "
            "or pass --dates day-first or --dates month-first"
        )
    return date[2] == "." or first > 12


def _in_named_zone(time: datetime, name: str, zone: tzinfo | None) -> datetime:
    for fold in (0, 1):
        if (local := time.replace(tzinfo=zone, fold=fold)).tzname() == name:
            return local
    raise ValueError(
        f"is not a time that is certain: {name} may mean several zones; "
        "pass the one that it stands for, as in --timezone America/Chicago"
    )
