"""When a refit is due, and how far the background work has come. No I/O, no clock."""

from dataclasses import dataclass

_LEAST_LESSONS = 8
_GROWTH = 0.02
_QUIET = 100_000
_LEAST_DELAY = 2_000_000
_DELAY_PER_COST = 10

RULING_LESSONS = _LEAST_LESSONS


@dataclass(slots=True)
class Agenda:
    """Kept in Redis with each commit."""

    lessons: int = 0
    """How many changes there have been to topics that teach."""
    fitted: int = 0
    """How many of them the last refit had seen."""
    erased: int = 0
    """How many erasures no refit has followed yet."""
    reranking: str | None = None
    """The last topic ranked under the last refit, while some are left."""
    reweighing: str | None = None
    """The last topic checked against the policies, while some are left."""
    conflicts: int = 0
    """How many have opened. It orders them."""
    configured: str = ""
    """Identifies the config file's policies."""

    @property
    def is_refit_due(self) -> bool:
        grown = self.lessons - self.fitted
        return bool(self.erased) or grown >= max(_LEAST_LESSONS, _GROWTH * self.fitted)


def may_refit(*, quiet_for: int, due_for: int, last_cost: int) -> bool:
    """A refit waits for a pause in the evidence, so that an import pays for one and not fifty.

    Where no pause comes, refits take at most a tenth of the time. All three are microseconds.
    """
    return quiet_for >= _QUIET or due_for >= max(_LEAST_DELAY, _DELAY_PER_COST * last_cost)
