"""Reads the dates in a query that count from today: "yesterday", "last week", "3 days ago"."""

import re
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_NUMBERS = ["a", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_PHRASES = {
    ("day", 0): "today|tonight|this morning|this afternoon|this evening|今天|今日|今朝|오늘",
    ("day", 1): "yesterday|last night|昨天|昨日|昨晚|昨夜|어제|أمس|امس|الأمس|البارحة",
    ("day", 2): "day before yesterday|前天|一昨日|おととい",
    ("week", 0): "this week|本周|这周|今週",
    ("week", 1): "last week|上周|上週|上星期|先週|الأسبوع الماضي",
    ("weekend", 1): "last weekend",
    ("month", 0): "this month|本月|这个月|今月",
    ("month", 1): "last month|上个月|上個月|先月|الشهر الماضي",
    ("year", 0): "this year|今年",
    ("year", 1): "last year|去年|昨年",
}
_UNITS_AGO = {phrase: when for when, known in _PHRASES.items() for phrase in known.split("|")}
_COUNT = rf"\d{{1,3}}|{'|'.join(_NUMBERS)}"
_UNIT = "day|week|month|year"
_RELATIVE = re.compile(
    rf"(?<![a-z\u0620-\u064a])(?:(?P<count>{_COUNT}) (?P<unit>{_UNIT})s? ago"
    rf"|(?:(?:in|over|during) the (?:last|past)|past|last(?= (?:{_COUNT}) ))"
    rf" (?:(?P<length>{_COUNT}) )?(?P<recent>{_UNIT})s?"
    rf"|(?:last|on) (?P<weekday>{'|'.join(_WEEKDAYS)})(?!,? (?:the )?\d)"
    rf"|(?<!his )(?<!her )(?<!their )(?P<phrase>{'|'.join(sorted(_UNITS_AGO, key=len)[::-1])})"
    r")(?![a-z\u0620-\u064a]| of\b)",
    re.IGNORECASE | re.ASCII,
)


def find(query: str) -> list[re.Match[str]]:
    """A capital inside a sentence makes it a name: "Who wrote Yesterday?"."""
    found = _RELATIVE.finditer(query)
    return [m for m in found if not (m.start() and m[0].istitle() and not query.istitle())][:4]


def period(found: re.Match[str], today: date) -> tuple[date, date]:
    """The first and the last day that the words mean."""
    if found["phrase"]:
        return _calendar_unit(*_UNITS_AGO[found["phrase"].lower()], today)
    if found["weekday"]:
        back = (today.weekday() - _WEEKDAYS.index(found["weekday"].lower()) - 1) % 7 + 1
        return _calendar_unit("day", back, today)
    if found["recent"]:
        return _before(today, found["recent"].lower(), _count(found["length"] or "1")), today
    return _calendar_unit(found["unit"].lower(), _count(found["count"]), today)


def _count(word: str) -> int:
    return int(word) if word.isdigit() else max(_NUMBERS.index(word.lower()), 1)


def _before(today: date, unit: str, count: int) -> date:
    days, months = {"day": (1, 0), "month": (0, 1), "year": (0, 12)}.get(unit, (7, 0))
    return today - relativedelta(days=days * count, months=months * count)


def _calendar_unit(unit: str, ago: int, today: date) -> tuple[date, date]:
    day = _before(today, unit, ago)
    monday = day - timedelta(day.weekday())
    return {
        "day": (day, day),
        "week": (monday, monday + timedelta(6)),
        "weekend": (monday + timedelta(5), monday + timedelta(6)),
        "month": (day.replace(day=1), day + relativedelta(day=31)),
        "year": (day.replace(month=1, day=1), day.replace(month=12, day=31)),
    }[unit]
