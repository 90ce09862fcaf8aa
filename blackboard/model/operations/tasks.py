"""Operations on tasks."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from blackboard.model.credentials import ErrorText
from blackboard.model.dispatch import TaskInfo, TaskState
from blackboard.model.events import Event
from blackboard.model.fields import Duration, Items, Name, Seconds, Subject, Time, field_error
from blackboard.model.operations.base import Input, Listing, Request, Write, operation
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission

_TOKEN = re.compile(r"[A-Za-z0-9_-]+")


def _check_token(text: str) -> str:
    if not _TOKEN.fullmatch(text):
        raise field_error('must be letters, digits, "-" and "_", as a UUID is')
    return text


LeaseToken = Annotated[Name, AfterValidator(_check_token)]
"""A random token, chosen by the caller that takes the lease."""

MAX_ABANDONED_WAITS = 1000
WaitHash = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]


class Assignment(Frozen):
    id: str
    handler: str
    attempt: int
    delivery: int
    """Counts deliveries from 1, including those after a wait or a return to the queue."""
    chain: str
    events: list[Event]
    abandoned_waits: list[str] = Field(default_factory=list)
    """As `end_task` or `abandon_waits` last gave them."""
    other_handlers: list[str] = Field(default_factory=list)
    """Handlers that the event woke too. None of them is `handler` under a new name."""


class Assignments(Frozen):
    tasks: list[Assignment]
    registered: bool
    """False if the board has no such agent, so no task will arrive."""
    outdated: bool = False
    """The board has dropped `version`, as after a long outage. Call `register` again."""


@operation("take_tasks", Permission.WRITE, waits=True)
class TakeTasks(Write[Assignments]):
    """Leases the caller's next tasks. Replies as soon as one is ready."""

    worker: LeaseToken
    """Identifies the calling process for its whole life."""
    lease: LeaseToken
    """A new token for each request. It identifies the leases of the tasks in the reply."""
    seconds: Duration = 30
    """The length of those leases."""
    most: int = Field(default=1, ge=0, le=1000)
    """The maximum number of tasks. 0 only reports that the process is alive."""
    wait: Seconds = 30
    """How long to wait for a task. Capped at 60 seconds."""
    version: LeaseToken | None = None
    """From `register`. The worker gets only tasks of that version's triggers. By default, the
    version that is newest at the worker's first call."""

    def writes(self) -> int:
        return 0


@operation("end_task", Permission.WRITE, batched=True)
class EndTask(Write[None]):
    """Ends an attempt. `waiting` frees the task until it is woken; `returned` requeues it.

    `unhandled` says that the worker has no handler for it. It waits for another version.
    """

    id: Name
    lease: LeaseToken
    outcome: Literal["done", "failed", "waiting", "returned", "unhandled"]
    error: ErrorText | None = None
    seconds: Duration | None = None
    """For `waiting`: wake it automatically after this long."""
    abandoned_waits: list[WaitHash] = Field(default_factory=list, max_length=MAX_ABANDONED_WAITS)
    """For `waiting`: hashes of the waits that the handler cancelled, for its next delivery."""

    def writes(self) -> int:
        return 0


@operation("abandon_waits", Permission.WRITE)
class AbandonWaits(Write[None]):
    """Stores the waits that a handler has cancelled, for a delivery after a crash or a failure."""

    id: Name
    lease: LeaseToken
    waits: list[WaitHash] = Field(max_length=MAX_ABANDONED_WAITS)

    def writes(self) -> int:
        return 0


class Renewal(Input):
    kind: Literal["task", "worker", "run"]
    id: Subject
    token: Name
    seconds: Duration


@operation("renew", Permission.WRITE)
class Renew(Request[list[bool]]):
    """Extends leases, and returns for each whether the caller still held it."""

    leases: Items[Renewal]


class OwnTask(Frozen):
    """A running task of the caller's, as `in_task` takes it."""

    id: str
    lease: str


@operation("own_task", Permission.WRITE)
class FindOwnTask(Request[OwnTask | None]):
    """Returns a task that the caller is running, for a tool that works in another process."""

    subject: Subject | None = None
    """Of several, prefer those that an event on this subject woke. The deepest is returned."""


@operation("tasks", Permission.INSPECT)
class ListTasks(Listing[TaskInfo]):
    """Lists tasks, oldest first. With `state`, they are sorted by agent first."""

    state: TaskState | None = None
    agent: Name | None = None


@operation("task", Permission.INSPECT)
class ReadTask(Request[TaskInfo]):
    """Reads one task."""

    id: Name


@operation("retry_task", Permission.OPERATE)
class RetryTask(Write[TaskInfo]):
    """Makes a dead, parked or backed-off task ready, with new attempts and a new budget."""

    id: Name
    if_updated: Time | None = None
    """Fails unless this is still the task's `updated`."""


@operation("discard_task", Permission.OPERATE)
class DiscardTask(Write[None]):
    """Discards a task that is not done. Further writes by its worker are rejected."""

    id: Name
    if_updated: Time | None = None
    """Fails unless this is still the task's `updated`."""
