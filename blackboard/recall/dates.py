"""Parses the dates in a query, to match them with the times of entries."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blackboard.recall.columns import Floats

_MONTH_NAMES = "january february march april may june july august september october november"
_MONTHS = [*_MONTH_NAMES.split(), "december"]
_DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
CALENDAR_WORDS = frozenset(_MONTHS + _DAYS)

_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in _MONTHS)
_DAY = r"[0-3]?\d"
_YEAR = r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"\b(?P<iso>{_YEAR}-[01]\d(?:-[0-3]\d)?)"
    rf"|\b(?:(?P<before>{_DAY})(?:st|nd|rd|th)? (?:of )?)?(?P<month>{_MONTH})\b\.?"
    rf"(?: (?P<after>{_DAY})(?:st|nd|rd|th)?\b)?(?:,? ?(?:of )?(?P<year>{_YEAR})\b)?"
    rf"|\b(?P<alone>{_YEAR})\b",
    re.IGNORECASE | re.ASCII,
)
_ASKS_WHEN = re.compile(r"^\W*when\b|\b(?:how long|(?:what|which) (?:year|month|day|date))\b", re.I)
_MENTIONS_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|since|years|months|the other day"
    rf"|(?:last|next|this) (?:night|week|weekend|month|year|summer|winter|spring|fall)|{_YEAR}"
    rf"|{'|'.join(_DAYS)})\b",
    re.IGNORECASE,
)
_CJK_DATE = re.compile(
    rf"(?:({_YEAR}) ?[年년] ?)?([01]?\d) ?[月월] ?(?:({_DAY}) ?[日号號일])?", re.ASCII
)
_DECAY_DAYS = 10

Days = NDArray[np.int64]
"""Days since 1970."""
Span = tuple[Days, Days]
"""The first and the last day of a period."""


class DatePeriod(NamedTuple):
    year: int | None
    month: int | None
    day: int | None


def asks_when(query: str) -> bool:
    return _ASKS_WHEN.search(query) is not None


def mentions_time(text: str) -> bool:
    return _MENTIONS_TIME.search(text) is not None


def periods(query: str) -> list[DatePeriod]:
    found = [
        DatePeriod(*(int(part) if part else None for part in date.groups()))
        for date in _CJK_DATE.finditer(query)
    ]
    for date in _DATE.finditer(_CJK_DATE.sub(" ", query)):
        if date["iso"]:
            year, month, *rest = map(int, date["iso"].split("-"))
            found.append(DatePeriod(year, month, rest[0] if rest else None))
        elif date["alone"]:
            found.append(DatePeriod(int(date["alone"]), None, None))
        else:
            day, named = date["before"] or date["after"], date["month"].lower()
            # Alone, "may" and "march" are verbs and "Jan" is a person, unless it is "in May".
            is_month = query[: date.start()].lower().endswith(("in ", "of ", "during ", "last "))
            if day or date["year"] or is_month:
                month = 1 + [name[:3] for name in _MONTHS].index(named[:3])
                given = int(date["year"]) if date["year"] else None
                found.append(DatePeriod(given, month, int(day) if day else None))
    return found[:4]


def spans(periods: list[DatePeriod], days: Days) -> list[Span]:
    """The periods as day numbers. One without a year is taken in the year of each of `days`."""
    years = days.astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64) + 1970
    found = []
    for year, month, day in periods:
        first = ((years if year is None else np.array(year)) - 1970) * 12 + (month or 1) - 1
        start, end = _first_day(first), _first_day(first + (1 if month else 12)) - 1
        found.append((start + day - 1, start + day - 1) if day else (start, end))
    return found


def closeness(periods: list[Span], days: Days) -> Floats:
    """1 for a day within a period. It decays over the next days, as events are reported late."""
    close = np.zeros(len(days), np.float32)
    for start, end in periods:
        late = np.clip(0.8 * (1 - (days - end) / _DECAY_DAYS), 0, 1)
        close = np.maximum(close, np.where(days < start, 0, np.where(days <= end, 1, late)))
    return np.asarray(close, np.float32)


def _first_day(months: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.asarray(months).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
