"""Summaries of a board's attributes, audits and sources. Shares are from 0 to 1."""

from datetime import datetime
from typing import Any, Literal

from blackboard.model.findings import Policy
from blackboard.model.quality import Interval
from blackboard.model.record import Frozen


class AttributeSummary(Frozen):
    """An attribute, and the policy that applies to it."""

    name: str
    topics: int
    policy: Policy
    policies_revision: int
    """Changes with any of the board's policies. Pass it to `set_policy` as `if_revision`."""


class BlindTopic(Frozen):
    """A topic to label."""

    subject: str
    attribute: str
    question: str | None
    values: list[Any]
    """What its sources have answered, in an order that tells nothing."""


class AuditQueue(Frozen):
    """What is left to label, in the order of the draw."""

    topics: list[BlindTopic]
    remaining: int
    """How many there are in all."""
    choices: list[Any] | None
    """The policy's, or else the attribute's values if it has few. They are the same for every
    topic, and so give none away."""


class CurvePoint(Frozen):
    """What a threshold would promote. Only `quality` certifies one."""

    threshold: float
    promoted: float
    """The share of the attribute's topics, estimated from up to 1,000."""
    precision: float
    """The share that is right, of the audits at or above it."""
    interval: Interval
    """Where the true `precision` lies, with 90% confidence."""
    audits: int


class Period(Frozen):
    """Some answers of one source that follow each other."""

    start: datetime
    end: datetime
    answers: int
    right: int
    """By the topic's label or ruling, or else by the board's best value."""


class SourceHistory(Frozen):
    """A source's answers over time."""

    periods: list[Period]
    restarted: datetime | None
    """When its present record began, unless that is its first, or the log no longer tells."""
    restarted_by: Literal["drift", "reset", "version"] | None
