"""The failure breaker.

`circuitbreaker` counts the failures and decides when to open. It keeps its state in one process
and admits every caller when half open, so it is fed from the streak that Redis holds, and Redis
also holds how long the breaker stays open and which task is the one probe.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from circuitbreaker import CircuitBreaker

from namespaces.stores.agents import FailureBreaker
from namespaces.stores.commits import Outcome


class Health(NamedTuple):
    streak: Sequence[int] = ()
    """The different tasks that have failed since the last success."""
    breaker: FailureBreaker | None = None


class _TaskFailed(Exception):
    pass


def _opens(results: Sequence[bool], max_failures: int) -> bool:
    breaker = CircuitBreaker(failure_threshold=max_failures, expected_exception=_TaskFailed)
    for succeeded in results:
        with suppress(_TaskFailed), breaker:
            if not succeeded:
                raise _TaskFailed
    return not breaker.closed


def judge(health: Health, outcome: Outcome, now: int, max_failures: int, cooldown: float) -> Health:
    """An agent's health after one more outcome."""
    until = now + round(cooldown * 1_000_000)
    if outcome.ending not in ("done", "failed"):
        # A worker that dies takes all its tasks along. That says nothing about the handler.
        return health
    succeeded = outcome.ending == "done"
    if health.breaker is not None:
        if not outcome.is_probe:
            return health
        return Health() if succeeded else Health((), FailureBreaker(health.breaker.opened, until))
    earlier = [task for task in health.streak if task != outcome.task]
    if _opens([False] * len(earlier) + [succeeded], max_failures):
        return Health((), FailureBreaker(now, until))
    return Health(() if succeeded else [*earlier, outcome.task])
