"""Where an event comes from: its root cause, and the tasks between that and the event."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic_core import from_json

from blackboard.model.dispatch_records import ChainStep

_ALERT_TYPES = ("task.parked", "breaker.opened", "breaker.closed")
_ALERT_PREFIX = "!"


class Lineage(NamedTuple):
    chain: int
    budget_key: str
    causes: Sequence[ChainStep] = ()


def lineage_of(event_type: str, chain: int, parent_task: bytes | None) -> Lineage | None:
    """Returns an event's lineage, given the stored task in which it was written, if any.

    An agent that listens for a breaker's alerts must be able to run, so an alert starts with no
    causes and a new budget. A second alert on that budget returns None and wakes no agent;
    otherwise alerts could keep a loop going.
    """
    if parent_task is None:
        return Lineage(chain, f"c{chain}")
    parent = from_json(parent_task)
    budget_key = parent["allowance"]
    if event_type not in _ALERT_TYPES:
        return Lineage(chain, budget_key, [ChainStep(*step) for step in from_json(parent["line"])])
    if budget_key.startswith(_ALERT_PREFIX):
        return None
    return Lineage(chain, _ALERT_PREFIX + budget_key)
