from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from blackboard.cli.parsers import parse_at, parse_duration, parse_fraction, parse_time


@pytest.mark.parametrize(
    ("text", "fraction"),
    [("0.8", 0.8), ("0,8", 0.8), (".8", 0.8), ("57%", 0.57), ("8,5\xa0%", 0.085), ("1e-3", 0.001)],
)
def test_a_fraction_is_read_exactly(text, fraction):
    assert parse_fraction(text) == fraction


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("0,5", 0.5), ("250ms", 0.25), ("1h 30m", 5400), ("2 Days", 172_800)],
)
def test_a_duration_is_read_with_or_without_units(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14T15:05",
        "2026/3/14 15:05:00",
        "46095.6284722222",
        "14.03.2026 15:05",
        "14/03/2026 15:05",
        "3/14/2026 3:05 pm",
        "March 14, 2026, 3:05 PM",
        "Sat, 14 Mar 2026 15:05:00",
        "Saturday 14. Marc 2026 15:05 PM",
        "2026年3月14日 15:05",
    ],
)
def test_a_time_with_one_meaning_is_read(text):
    assert parse_time(text).isoformat() == "2026-03-14T15:05:00"


def test_a_zone_or_an_epoch_time_fixes_the_moment():
    for text in ("2026-03-14 15:05 UTC", "2026-03-14T17:05+02:00", "1773500700", "1773500700000"):
        assert parse_time(text) == datetime(2026, 3, 14, 15, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "Tue Mar 10 14:05:11 PDT 2026",
        "Tue Mar 10 21:05:11 +0000 2026",
        "Tue Mar 10 2026 14:05:11 GMT-0700 (Pacific Daylight Time)",
        "Tue, 10 Mar 2026 21:05:11 GMT",
        "2026-03-10 14:05:11 -0700 PDT",
        "2026-03-10 21:05:11.000 UTC",
        "2026/03/10 11:05:11 PM GMT+2",
        "10/Mar/2026:14:05:11 -0700",
        "March 10th, 2026 at 5:05:11pm EDT",
        "10.03.2026 22:05:11 CET",
        "1773176711000000",
        "1773176711000000000",
    ],
)
def test_times_are_read_as_exports_spell_them(text):
    assert parse_time(text) == datetime(2026, 3, 10, 21, 5, 11, tzinfo=UTC)


def test_options_settle_a_short_year_and_a_zone_with_several_meanings():
    assert parse_time("3/10/26 14:05", day_first=False).isoformat() == "2026-03-10T14:05:00"
    assert parse_time("10-Mar-26", day_first=True).isoformat() == "2026-03-10T00:00:00"
    for zone, hours in [("America/Chicago", -6), ("Asia/Shanghai", 8)]:
        time = parse_time("5 Jan 2026 14:05 CST", zone=ZoneInfo(zone))
        assert time.utcoffset() == timedelta(hours=hours)


def test_the_order_of_day_and_month_can_be_given():
    assert parse_time("01/02/2026", day_first=True).month == 2
    assert parse_time("01/02/2026", day_first=False).month == 1
    assert parse_time("2026/01/02", day_first=True).month == 1
    with pytest.raises(ValueError, match="not a time"):
        parse_time("03/14/2026", day_first=True)


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (parse_fraction, "-0.1", "not a number from 0 to 1"),
        (parse_fraction, "nan", "not a number from 0 to 1"),
        (parse_fraction, "101%", "above 100%"),
        (parse_duration, "3,600", "thousands separator"),
        (parse_duration, "3.600", "thousands separator"),
        (parse_duration, "1 month", "not a duration"),
        (parse_time, "01/02/2026", "day or the month first"),
        (parse_time, "14/03/26", "four-digit year"),
        (parse_time, "2026-02-30", "not a time"),
        (parse_time, "2026/14/03", "not a time"),
        (parse_time, "14:05", "not a time"),
        (parse_time, "2026", "not a time"),
        (parse_time, "March 2026", "not a time"),
        (parse_time, "14 March 2026 15:05 CST", "not a time"),
    ],
)
def test_ambiguous_or_invalid_text_is_rejected(parse, text, cause):
    with pytest.raises(ValueError, match=cause):
        parse(text)


def test_at_takes_a_seq_a_time_or_an_age():
    assert parse_at("42") == 42
    assert parse_at("2026-03-14").isoformat() == "2026-03-14T00:00:00"
    before = datetime.now(UTC)
    assert before <= parse_at("10m") + timedelta(minutes=10) <= datetime.now(UTC)
