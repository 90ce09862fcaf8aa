"""When a schedule ticks next."""

from blackboard.model.record import from_micros, to_micros
from blackboard.model.triggers import Schedule


def next_tick(schedule: Schedule, last: int, now: int) -> int:
    """Returns the first tick after `now`, skipping missed ones. An interval keeps its phase."""
    if schedule.interval is not None:
        step = round(schedule.interval * 1_000_000)
        return last + ((now - last) // step + 1) * step
    if (tick := schedule.cron_tick_after(from_micros(now))) is None:
        raise ValueError("the cron line never matches again")
    return to_micros(tick)
