"""Operations on tasks."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from blackboard.model.dispatch import TaskInfo, TaskState
from blackboard.model.events import Event
from blackboard.model.fields import Duration, Items, Name, Seconds, Subject, Text, field_error
from blackboard.model.operations.base import Input, Listing, Request, Write, operation
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission


def _is_token(text: str) -> str:
    if not (text.isascii() and text.isalnum()):
        raise field_error("must be letters and digits")
    return text


LeaseToken = Annotated[Name, AfterValidator(_is_token)]
"""Random, and chosen by whoever wants the lease."""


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
