from datetime import datetime

import pytest

from blackboard import Schedule
from blackboard.model.record import from_micros, to_micros
from controller.dispatch.core.schedules import next_tick


@pytest.mark.parametrize(
    ("cron", "now", "then"),
    [
        ("0 9 * * *", "2026-03-28T08:00Z", "2026-03-29T07:00Z"),
        ("30 2 * * *", "2026-03-28T12:00Z", "2026-03-29T01:00Z"),
        ("30 2 * * *", "2026-10-25T00:30Z", "2026-10-26T01:30Z"),
        ("30 2 * * *", "2026-10-25T01:15Z", "2026-10-26T01:30Z"),
    ],
)
def test_cron_follows_its_zone_and_ticks_once_when_the_clocks_change(cron, now, then):
    moment = to_micros(datetime.fromisoformat(now))
    tick = next_tick(Schedule(cron=cron, tz="Europe/Berlin"), 0, moment)
    assert from_micros(tick) == datetime.fromisoformat(then)


def test_an_interval_keeps_its_phase_and_skips_missed_ticks():
    assert next_tick(Schedule(interval=10), 5_000_000, 47_000_000) == 55_000_000
