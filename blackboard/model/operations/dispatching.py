"""Operations on agents, tasks, breakers and claims."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from blackboard.model.dispatch import AgentInfo, Breaker, ClaimInfo, TaskInfo, TaskState
from blackboard.model.events import Event
from blackboard.model.fields import Duration, Items, Name, Seconds, Subject, Text, Value, refusal
from blackboard.model.operations.table import Input, Listing, Request, Write, operation
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission
from blackboard.model.triggers import AgentSpec


def _is_token(text: str) -> str:
    if not (text.isascii() and text.isalnum()):
        raise refusal("must be letters and digits")
    return text


LeaseToken = Annotated[Name, AfterValidator(_is_token)]
"""Random, and chosen by whoever wants the lease."""


@operation("register", Permission.WRITE)
class Register(Write[None], AgentSpec):
    """Stores the caller's triggers in place of its earlier ones. Queued tasks stay."""


class Assignment(Frozen):
    id: str
    handler: str
    attempt: int
    delivery: int
    """From 1. It also counts the times that the task waited, or was handed back."""
    chain: str
    events: list[Event]


class Assignments(Frozen):
    tasks: list[Assignment]
    registered: bool
    """False if the board has no such agent, so that nothing will ever come."""


@operation("take_tasks", Permission.WRITE, waits=True)
class TakeTasks(Write[Assignments]):
    """Leases the caller's next tasks. The reply comes the moment that one is ready."""

    worker: LeaseToken
    """Names the calling process, for as long as it lives."""
    lease: LeaseToken
    """New for each request. It holds the leases of the tasks in the reply."""
    seconds: Duration = 30
    """The length of those leases."""
    most: int = Field(default=1, ge=0, le=1000)
    """0 only says that the process is there."""
    wait: Seconds = 30
    """At most a minute is used."""

    def writes(self) -> int:
        return 0


@operation("end_task", Permission.WRITE, batched=True)
class EndTask(Write[None]):
    """Ends an attempt. `waiting` frees the task until it is woken; `returned` requeues it."""

    id: Name
    lease: LeaseToken
    outcome: Literal["done", "failed", "waiting", "returned"]
    error: Text | None = None
    seconds: Duration | None = None
    """For `waiting`: wake it by itself after this long."""

    def writes(self) -> int:
        return 0


@operation("leave", Permission.WRITE)
class Leave(Write[None]):
    """Says that a process takes no more tasks. Its waiting `take_tasks` returns."""

    worker: LeaseToken


class Renewal(Input):
    kind: Literal["task", "worker", "run"]
    id: Subject
    token: Name
    seconds: Duration


@operation("renew", Permission.WRITE)
class Renew(Request[list[bool]]):
    """Extends leases, and says of each whether the caller still held it."""

    leases: Items[Renewal]


@operation("tasks", Permission.INSPECT)
class ListTasks(Listing[TaskInfo]):
    """Tasks, oldest first; those of one state, by agent."""

    state: TaskState | None = None
    agent: Name | None = None


@operation("task", Permission.INSPECT)
class ReadTask(Request[TaskInfo]):
    """One task."""

    id: Name


@operation("retry_task", Permission.OPERATE)
class RetryTask(Write[TaskInfo]):
    """Makes a dead, parked or backed-off task ready, with fresh attempts and allowance."""

    id: Name


@operation("discard_task", Permission.OPERATE)
class DiscardTask(Write[None]):
    """Gives up a task that is not done. A holder's further writes are refused."""

    id: Name


@operation("breakers", Permission.INSPECT)
class ListBreakers(Listing[Breaker]):
    """The breakers that are not closed."""


@operation("agents", Permission.INSPECT)
class ListAgents(Listing[AgentInfo]):
    """The agents that have stored triggers, by name."""


@operation("remove_agent", Permission.OPERATE)
class RemoveAgent(Write[None]):
    """Removes an agent's triggers, and discards its unfinished tasks."""

    name: Name


@operation("claim", Permission.WRITE)
class TakeClaim(Write[ClaimInfo | None]):
    """Claims the first of the keys that is free and not done."""

    keys: Items[Subject]
    lease: Duration = 300


@operation("change_claim", Permission.WRITE)
class ChangeClaim(Write[None]):
    """Renews, finishes or releases the caller's claim."""

    key: Subject
    id: Name
    change: Literal["renew", "done", "release"]
    lease: Duration = 300
    result: Value = None


@operation("claims", Permission.READ)
class ListClaims(Listing[ClaimInfo]):
    """Claims, by key."""

    state: Literal["held", "expired", "done"] | None = None
    source: Name | None = None
