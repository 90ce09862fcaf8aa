"""Limits how fast each token writes."""

import time

from blackboard.model.errors import RateLimited
from blackboard.model.limits import Limits


class WriteRateLimiter:
    """A token bucket for each access token, which holds one second's worth of writes."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._full_at: dict[str, float] = {}

    def spend(self, token: str, writes: int) -> None:
        rate, now = self._limits.writes_per_second, time.monotonic()
        if writes > rate:
            raise self._limits.exceeded("writes_per_second", f"The request has {writes:,} writes")
        full_at = max(self._full_at.get(token, now), now) + writes / rate
        if (wait := full_at - now - 1) > 1e-6:
            error = self._limits.exceeded("writes_per_second", "This token writes too fast")
            raise RateLimited(error.message, retry_after=wait, **error.details)
        self._full_at[token] = full_at
