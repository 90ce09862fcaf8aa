"""Result types for tasks, agents, breakers and claims."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from blackboard.model.events import Event
from blackboard.model.record import Frozen
from blackboard.model.triggers import Trigger

TaskState = Literal["ready", "running", "waiting", "done", "parked", "dead"]


class Cause(Frozen):
    """One step in a line of causes: an agent, and the event that woke it."""

    agent: str
    seq: int
    type: str | None = None
    subject: str | None = None
    attribute: str | None = None


class TaskInfo(Frozen):
    """One unit of work for an agent, created when a trigger matches."""

    id: str
    agent: str
    handler: str
    state: TaskState
    reason: str | None
    """A sentence that explains the state, if it needs explaining."""
    priority: int
    attempt: int
    """The number of the current or last attempt; 0 before the first."""
    chain: str
    depth: int
    """Its position in its line of causes, from 1."""
    seqs: list[int]
    """The seqs of the events that triggered it."""
    event: Event | None
    """The last of those events, unless it was trimmed or the caller may not read it."""
    breaker: Literal["loop", "budget", "spend"] | None
    """The breaker that parked it."""
    line: list[Cause]
    """For a parked task: its line of causes, ending with itself."""
    cycle: list[str]
    """For a task parked in a loop: the agents in the cycle, with the first repeated last."""
    error: str | None
    """The traceback of its last failure."""
    usd: float = 0
    """What it has reported with `Task.spend`, in all its attempts."""
    tokens: int = 0
    created: datetime
    updated: datetime
    due: datetime | None
    """When it is retried automatically."""


class Breaker(Frozen):
    """A breaker that is holding work back."""

    kind: Literal["failure", "loop", "budget", "spend"]
    state: Literal["open", "half_open"]
    agent: str
    opened: datetime
    until: datetime | None = None
    """For a failure breaker: when one probe task may run. For a spend breaker: when it closes."""
    chain: str | None = None
    cycle: list[str] = Field(default_factory=list)
    tasks: int
    """The number of tasks that it holds back."""
    why: str


class AgentInfo(Frozen):
    """A registered agent and its status."""

    name: str
    processes: int
    """The number of processes that take its tasks. With none, its tasks queue."""
    breaker: Literal["closed", "open", "half_open"]
    tasks: dict[TaskState, int]
    triggers: list[Trigger]
    attempts: int
    rate: float | None
    max_spend: str | float | None = None
    spent: float = 0
    """The dollars that count against `max_spend` now."""


class ClaimInfo(Frozen):
    """A claim on a key, and its result once it is done."""

    id: str
    key: str
    source: str
    state: Literal["held", "expired", "done"]
    until: datetime | None
    result: Any = None


def task_id(number: int) -> str:
    return f"task-{number}"
