"""The answer to "why did my agent not wake?"."""

from typing import Literal

from blackboard.model.events import Event
from blackboard.model.record import Frozen
from blackboard.model.triggers import Trigger

ReasonCode = Literal[
    # The agent
    "no_triggers",
    "no_worker",
    "failure_breaker",
    "spend_breaker",
    "rate",
    "controller_behind",
    # A trigger and an event
    "never_fires",
    "no_event",
    "schedule",
    "filter",
    "before_start",
    "erased",
    "private",
    "quiet",
    "addressed",
    "own_write",
    "alert",
    "set_aside",
    "batch",
    "join",
    "replaced",
    "no_task",
    # A task
    "queued",
    "backoff",
    "running",
    "serial",
    "suspended",
    "held",
    "no_handler",
    "loop_breaker",
    "budget_breaker",
    "dead",
    "dropped",
    "discarded",
    "done",
]


class Reason(Frozen):
    """One thing that an agent waits for, or that became of an event."""

    code: ReasonCode
    text: str
    """A sentence or two for people."""
    task: str | None = None
    """The id of the task concerned."""


class TriggerExplanation(Frozen):
    """What one trigger made of an event."""

    trigger: Trigger
    event: int | None
    """The event's seq. Unless one was given, the newest that matched, or else the nearest miss."""
    reasons: list[Reason]


class Explanation(Frozen):
    """Why an agent woke, or did not. `str()` gives it as text."""

    agent: str
    event: Event | None
    """The event that was asked about, unless the caller may not read it."""
    reasons: list[Reason]
    """What holds back all its tasks; and the event's tasks for handlers that are gone."""
    triggers: list[TriggerExplanation]

    def lines(self) -> list[str]:
        """The text, a line at a time."""
        lines = [reason.text for reason in self.reasons]
        lines = lines or [f'"{self.agent}" is running, and nothing holds it back.']
        for each in self.triggers:
            awaited = " and ".join(condition.type for condition in each.trigger.conditions)
            lines += ["", f"{each.trigger.handler}, on {awaited or 'a schedule'}:"]
            lines += [f"  {reason.text}" for reason in each.reasons]
        return lines

    def __str__(self) -> str:
        return "\n".join(self.lines())
