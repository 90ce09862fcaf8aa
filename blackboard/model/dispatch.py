"""Tasks, agents, breakers and claims, as they are listed."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from blackboard.model.events import Event
from blackboard.model.record import Frozen
from blackboard.model.triggers import Trigger

TaskState = Literal["ready", "running", "waiting", "done", "parked", "dead"]


class Cause(Frozen):
    """One link in a line of causes: an agent, and the event that woke it."""

    agent: str
    seq: int
    type: str | None = None
    subject: str | None = None
    attribute: str | None = None


class TaskInfo(Frozen):
    """One wake-up of an agent."""

    id: str
    agent: str
    handler: str
    state: TaskState
    reason: str | None
    """Why it is in that state, as a sentence, when there is something to say."""
    priority: int
    attempt: int
    """The one that is running or was last made; 0 before the first."""
    chain: str
    depth: int
    """Its place in its line of causes, from 1."""
    seqs: list[int]
    """Of the events that woke it."""
    event: Event | None
    """The last of them, unless it was trimmed or the caller may not read it."""
    breaker: Literal["loop", "budget"] | None
    """What parked it."""
    line: list[Cause]
    """For a parked task: its line of causes, ending with itself."""
    cycle: list[str]
    """For a task parked in a loop: the agents that go round, the first again at the end."""
    error: str | None
    """The traceback of its last failure."""
    created: datetime
    updated: datetime
    due: datetime | None
    """When it is tried again by itself."""


class Breaker(Frozen):
    """A breaker that is holding work back."""

    kind: Literal["failure", "loop", "budget"]
    state: Literal["open", "half_open"]
    agent: str
    opened: datetime
    until: datetime | None = None
    """Failure: when one probe may go through."""
    chain: str | None = None
    cycle: list[str] = Field(default_factory=list)
    tasks: int
    """How many it holds back."""
    why: str


class AgentInfo(Frozen):
    name: str
    processes: int
    """How many are taking its tasks. At 0 it is away, and its tasks queue."""
    breaker: Literal["closed", "open", "half_open"]
    tasks: dict[TaskState, int]
    triggers: list[Trigger]
    attempts: int
    rate: float | None


class ClaimInfo(Frozen):
    id: str
    key: str
    source: str
    state: Literal["held", "expired", "done"]
    until: datetime | None
    result: Any = None


def task_id(number: int) -> str:
    return f"task-{number}"
