"""When a schedule ticks next."""

from zoneinfo import ZoneInfo

from cronsim import CronSim

from blackboard.model.record import from_micros, to_micros
from blackboard.model.triggers import Schedule


def next_tick(schedule: Schedule, last: int, now: int) -> int:
    """Returns the first tick after `now`, skipping missed ones. An interval keeps its phase."""
    if schedule.interval is not None:
        step = round(schedule.interval * 1_000_000)
        return last + ((now - last) // step + 1) * step
    assert schedule.cron is not None
    ticks = CronSim(schedule.cron, from_micros(now).astimezone(ZoneInfo(schedule.tz)))
    return next(tick for tick in map(to_micros, ticks) if tick > now)
