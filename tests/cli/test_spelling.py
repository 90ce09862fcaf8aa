from datetime import UTC, datetime, timedelta

import pytest

from blackboard.cli.spelling import read_moment, read_seconds, read_share, read_time


@pytest.mark.parametrize(
    ("text", "share"),
    [("0.8", 0.8), ("0,8", 0.8), (".8", 0.8), ("57%", 0.57), ("8,5\xa0%", 0.085), ("1e-3", 0.001)],
)
def test_a_share_is_read_exactly(text, share):
    assert read_share(text) == share


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("0,5", 0.5), ("250ms", 0.25), ("1h 30m", 5400), ("2 Days", 172_800)],
)
def test_a_duration_is_read_with_or_without_units(text, seconds):
    assert read_seconds(text) == seconds


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14T15:05",
        "2026/3/14 15:05:00",
        "14.03.2026 15:05",
        "14/03/2026 15:05",
        "3/14/2026 3:05 pm",
        "March 14, 2026, 3:05 PM",
        "Sat, 14 Mar 2026 15:05:00",
    ],
)
def test_a_time_with_one_meaning_is_read(text):
    assert read_time(text).isoformat() == "2026-03-14T15:05:00"


def test_a_zone_or_an_epoch_time_fixes_the_moment():
    for text in ("2026-03-14 15:05 UTC", "2026-03-14T17:05+02:00", "1773500700", "1773500700000"):
        assert read_time(text) == datetime(2026, 3, 14, 15, 5, tzinfo=UTC)


def test_the_order_of_day_and_month_can_be_given():
    assert read_time("01/02/2026", day_first=True).month == 2
    assert read_time("01/02/2026", day_first=False).month == 1


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (read_share, "-0.1", "not a number from 0 to 1"),
        (read_share, "nan", "not a number from 0 to 1"),
        (read_share, "101%", "above 100%"),
        (read_seconds, "3,600", "thousands separator"),
        (read_seconds, "3.600", "thousands separator"),
        (read_seconds, "1 month", "not a duration"),
        (read_time, "01/02/2026", "day or the month first"),
        (read_time, "14/03/26", "four-digit year"),
        (read_time, "2026-02-30", "not a time"),
    ],
)
def test_what_is_doubtful_is_refused_and_not_guessed(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


def test_a_moment_is_a_seq_a_time_or_an_age():
    assert read_moment("42") == 42
    assert read_moment("2026-03-14").isoformat() == "2026-03-14T00:00:00"
    before = datetime.now(UTC)
    assert before <= read_moment("10m") + timedelta(minutes=10) <= datetime.now(UTC)
