"""Operations that read topics, findings, conflicts and sources."""

from typing import Any

from pydantic import Field, StrictBool, StrictInt

from blackboard.model.fields import At, Name, Subject
from blackboard.model.findings import Finding, MissingRule, Source, Status, Topic, Trend
from blackboard.model.operations.base import Input, Listing, Request, operation
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission


class OnTopic(Input):
    subject: Subject
    attribute: Name


@operation("topic", Permission.READ)
class ReadTopic(Request[Topic], OnTopic):
    """A topic with all its findings. One that nobody has observed has none."""

    at: At | None = None


class Shared(Frozen):
    found: bool
    value: Any = None
    """Under a `many` policy, a list."""


@operation("get", Permission.READ, batched=True)
class GetShared(Request[Shared], OnTopic):
    """The promoted value of a topic."""

    at: At | None = None


@operation("findings", Permission.READ)
class ListFindings(Listing[Finding]):
    """Findings of every status, topic by topic, and best first within a topic."""

    subject: Subject | None = None
    """A pattern."""
    attribute: Name | None = None
    """A pattern."""
    status: Status | None = None
    best: StrictBool = False
    """Only the leader of each topic."""
    at: At | None = None


@operation("topics", Permission.READ)
class ListTopics(Listing[Topic]):
    """Lists topics with their two best findings, also those whose values are all rejected."""

    subject: Subject | None = None
    """A pattern."""
    attribute: Name | None = None
    """A pattern."""
    at: At | None = None
    contested: StrictBool | None = None
    """Only those that are contested, or only those that are not."""


@operation("conflicts", Permission.READ)
class ListConflicts(Listing[Topic]):
    """The topics that are contested: newest first, unless `at` or one subject is given."""

    subject: Subject | None = None
    """A pattern."""
    attribute: Name | None = None
    """A pattern."""
    at: At | None = None


@operation("count_conflicts", Permission.READ)
class CountConflicts(Request[int]):
    """How many topics are contested."""


@operation("missing_rules", Permission.READ)
class ListMissingRules(Request[list[MissingRule]]):
    """The attributes on most of whose topics the values all differ and yet look alike."""


@operation("sources", Permission.READ)
class ListSources(Listing[Source]):
    """Every source that has been weighed, by name."""


@operation("trends", Permission.READ)
class ReadTrends(Request[list[Trend]], OnTopic):
    """The confidence over time of a topic's leading values."""

    points: StrictInt = Field(default=200, ge=2, le=1000)
    """The most points to return. A longer history is sampled evenly."""
