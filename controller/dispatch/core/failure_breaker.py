"""The failure breaker: holds back an agent's tasks after several in a row have failed.

It does not use `circuitbreaker`, which keeps its state in one process, reads that process's clock,
and admits every caller when half open. This state must survive a crash, follow Redis's clock, and
admit one probe among all of the agent's processes.
"""

from collections.abc import Sequence
from typing import NamedTuple

from blackboard.model.dispatch_records import FailureBreaker, TaskOutcome


class AgentHealth(NamedTuple):
    failed_tasks: Sequence[int] = ()
    """The distinct tasks that have failed since the last success."""
    breaker: FailureBreaker | None = None


def apply_outcome(
    health: AgentHealth, outcome: TaskOutcome, now: int, max_failures: int, cooldown: float
) -> AgentHealth:
    """Returns an agent's health after one more outcome. `cooldown` is in seconds."""
    # A worker that dies loses all its tasks, which says nothing about the handler.
    if outcome.ending not in ("done", "failed"):
        return health
    if health.breaker is not None and not outcome.is_probe:
        return health
    if outcome.ending == "done":
        return AgentHealth()
    until = now + round(cooldown * 1_000_000)
    if health.breaker is not None:
        return AgentHealth(breaker=FailureBreaker(health.breaker.opened, until))
    failed = [*(task for task in health.failed_tasks if task != outcome.task), outcome.task]
    if len(failed) >= max_failures:
        return AgentHealth(breaker=FailureBreaker(now, until))
    return AgentHealth(failed)
