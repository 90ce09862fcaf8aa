"""The rule "date": the same day or moment. It reads no clock, locale or time zone database."""

import re
from collections.abc import Hashable
from datetime import date
from typing import Any, NamedTuple

from controller.corroboration.core.matching.rule import Reading, Rule
from controller.corroboration.core.matching.text import as_text
from controller.corroboration.core.matching.tokens import (
    PUNCTUATION,
    Token,
    plain,
    tokenize,
    word_at,
)

_MAX_CHARS = 100
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {"sept": 9} | {
    name[:size]: month for month, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 9)
}
_WEEKDAY_NAMES = "monday tuesday wednesday thursday friday saturday sunday"
WEEKDAYS = {
    name[:size]: day for day, name in enumerate(_WEEKDAY_NAMES.split()) for size in (3, 4, 5, 9)
}
_YEAR = re.compile(r"[12][0-9]{3}")
_DAY = re.compile(r"(?:0?[1-9]|[12][0-9]|3[01])")
_YEAR_FIRST = re.compile(r"([0-9]{4})([-/.])([0-9]{1,2})\2([0-9]{1,2})")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{4})")
_YEAR_MONTH = re.compile(r"([0-9]{4})-(0[1-9]|1[0-2])")
_TIME = re.compile(
    r"""(?:(?<=[0-9])t|(?<![\w:+-]))(?P<hour>[0-9]{1,2})(?=:|\ ?[ap]\.?m\b)
    (?::(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9])(?:[.,](?P<fraction>[0-9]{1,9}))?)?)?
    \ ?(?:(?P<half>[ap])\.?m\b\.?)?
    \ ?(?P<zone>z\b|utc|gmt|[a-z]{1,3}[sd]?t\b(?<!oct)(?<!sept)(?<!sat))?
    \ ?(?:(?P<sign>[-+])(?P<hours>[01]?[0-9])(?::?(?P<minutes>[0-5][0-9]))?\b)?""",
    re.VERBOSE,
)


class Day(NamedTuple):
    """A date. A part that is not given is 0."""

    year: int
    month: int = 0
    day: int = 0


class DateRule(Rule):
    def read(self, value: Any) -> Reading | None:
        text = as_text(value)
        if len(text) > _MAX_CHARS:
            return None
        text = plain(text).lower()
        time = _TIME.search(text)
        day = _whole_day(f"{text[: time.start()]} {text[time.end() :]}" if time else text)
        moment = _moment(day, time) if day and time else day
        return None if moment is None else Reading(moment)


def _whole_day(text: str) -> Day | None:
    """The date, if the text says nothing else. A weekday must be the right one."""
    tokens = [
        token
        for token in tokenize(text)
        if token.word not in PUNCTUATION and token.word not in ("on", "at", "the", "/")
    ]
    weekday = WEEKDAYS.get(word_at(tokens, 0))
    found = read_day(tokens, int(weekday is not None))
    if found is None or found[1] < len(tokens):
        return None
    day = found[0]
    return day if weekday is None or (all(day) and date(*day).weekday() == weekday) else None


def _moment(day: Day, time: re.Match[str]) -> Hashable | None:
    """An abbreviation such as CST has several meanings, so it matches only itself."""
    hour, zone = int(time["hour"]), time["zone"]
    if not all(day) or hour > (12 if time["half"] else 23):
        return None
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"] == "p")
    minutes = (date(*day).toordinal() * 24 + hour) * 60 + int(time["minute"] or 0)
    if time["sign"]:
        offset = int(time["hours"]) * 60 + int(time["minutes"] or 0)
        minutes -= offset if time["sign"] == "+" else -offset
    if zone in ("z", "gmt") or (time["sign"] and not zone):
        zone = "utc"
    return minutes, int(time["second"] or 0), (time["fraction"] or "").rstrip("0"), zone


def read_day(tokens: list[Token], at: int) -> tuple[Day, int] | None:
    """The date that starts at a token, and the position after it."""
    word = word_at(tokens, at)
    if parts := _YEAR_FIRST.fullmatch(word):
        return _checked(Day(int(parts[1]), int(parts[3]), int(parts[4])), at + 1)
    if parts := _YEAR_LAST.fullmatch(word):
        month, day = sorted((int(parts[1]), int(parts[3])))
        has_one_reading = day > 12 or day == month
        return _checked(Day(int(parts[4]), month, day), at + 1) if has_one_reading else None
    if parts := _YEAR_MONTH.fullmatch(word):
        return Day(int(parts[1]), int(parts[2])), at + 1
    if _YEAR.fullmatch(word):
        return Day(int(word)), at + 1
    day, at = _read_day_of_month(tokens, at)
    at += bool(day) and word_at(tokens, at) in ("of", "-")
    if (month := MONTHS.get(word_at(tokens, at), 0)) == 0:
        return None
    at += 1
    if not day:
        at += word_at(tokens, at) == "." and len(tokens[at - 1].word) <= 4
        day, at = _read_day_of_month(tokens, at)
    year_at = at + (word_at(tokens, at) in (",", "of", "-"))
    if _YEAR.fullmatch(word_at(tokens, year_at)):
        return _checked(Day(int(tokens[year_at].word), month, day), year_at + 1)
    return _checked(Day(0, month, day), at) if day else None


def _read_day_of_month(tokens: list[Token], at: int) -> tuple[int, int]:
    if not _DAY.fullmatch(word_at(tokens, at)):
        return 0, at
    return int(tokens[at].word), at + 1 + (word_at(tokens, at + 1) in ("st", "nd", "rd", "th"))


def _checked(day: Day, end: int) -> tuple[Day, int] | None:
    try:
        date(day.year or 2000, day.month, day.day or 1)
    except ValueError:
        return None
    return day, end
