"""Operations on topics: reading findings, and steering how they are weighed."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, StrictBool, StrictInt

from blackboard.model.fields import (
    At,
    Duration,
    Items,
    Name,
    Share,
    Subject,
    Text,
    Value,
    refusal,
)
from blackboard.model.findings import Finding, Policy, Ruling, Source, Status, Topic, Trend
from blackboard.model.operations.table import Input, Listing, Request, Write, operation
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission

MOST_ASKED = 100


def _given(text: str) -> str:
    if not text.strip():
        raise refusal("must not be empty: it is shown to whoever reads the topic later")
    return text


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


@operation("sources", Permission.READ)
class ListSources(Listing[Source]):
    """Every source that has been weighed, by name."""


@operation("trends", Permission.READ)
class ReadTrends(Request[list[Trend]], OnTopic):
    """The confidence over time of a topic's leading values."""

    points: StrictInt = Field(default=200, ge=2, le=1000)
    """The most moments to give. A longer history is sampled evenly."""


class PolicyFields(Input):
    """See `Policy`."""

    many: StrictBool = False
    tolerance: Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)] | None = None
    choices: Annotated[Items[Value], Field(min_length=1)] | None = None
    half_life: Duration | None = None
    threshold: Share = 0.9
    min_voices: StrictInt = Field(default=2, ge=1, le=1_000_000)
    requires: Items[Name] = Field(default_factory=list)
    ask: StrictInt = Field(default=0, ge=0, le=MOST_ASKED)


@operation("set_policy", Permission.OPERATE)
class SetPolicy(Write[Policy], PolicyFields):
    """Sets the policy of an attribute pattern, replacing its last. Topics are weighed again."""

    attribute: Name


@operation("remove_policy", Permission.OPERATE)
class RemovePolicy(Write[None]):
    """Removes the policy of an attribute pattern. Topics are weighed again."""

    attribute: Name


@operation("policies", Permission.READ)
class ListPolicies(Listing[Policy]):
    """The board's policies, by pattern."""


@operation("make_ruling", Permission.OPERATE)
class MakeRuling(Write[Ruling], OnTopic):
    """Decides a topic. The value is promoted whatever the evidence, and teaches whom to trust."""

    value: Value
    reason: Annotated[Text, AfterValidator(_given)]
    if_version: StrictInt | None = None
    """Refuse unless this is still the topic's `version`."""


@operation("withdraw_ruling", Permission.OPERATE)
class WithdrawRuling(Write[None], OnTopic):
    """Leaves a topic to its evidence again."""

    reason: Text | None = None


@operation("merge", Permission.OPERATE)
class MergeValues(Write[Topic], OnTopic):
    """Counts several wordings on a topic as one value."""

    values: Annotated[Items[Value], Field(min_length=1)]
    into: Value
    """The wording to show. It need not be one of `values`."""


@operation("unmerge", Permission.OPERATE)
class UnmergeValues(Write[Topic], OnTopic):
    """Parts merged wordings again."""

    values: Items[Value] = Field(default_factory=list)
    """By default, all that are merged on the topic."""


@operation("ask", Permission.WRITE)
class Ask(Write[Topic], OnTopic):
    """Has agents asked, one at a time, until the topic is promoted or the budget is spent."""

    details: Value = None
    """Given to each agent that is asked."""
    budget: StrictInt = Field(default=5, ge=0, le=MOST_ASKED)
    """The most agents to ask."""
    timeout: Duration | None = None
    """After it nobody more is asked, and the topic is returned as it stands."""
    wait: StrictBool = True
    """False returns the topic at once, while the asking goes on."""


class Comparison(Frozen):
    value: Any
    same: bool | None
    """The verdict that is kept for the two wordings, if there is one."""


@operation("comparisons", Permission.WRITE)
class ReadComparisons(Request[list[Comparison]], OnTopic):
    """For a judge: the leading values of a topic that this one may be a wording of."""

    value: Value


@operation("judge", Permission.WRITE)
class Judge(Write[None], OnTopic):
    """Keeps a judge's verdict on two wordings of an attribute, and merges them if they match."""

    first: Value
    second: Value
    same: StrictBool
