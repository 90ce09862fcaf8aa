"""Operations with which an operator decides a topic: rulings and merges."""

from typing import Annotated

from pydantic import AfterValidator, Field, StrictInt

from blackboard.model.fields import MAX_SEQ, Items, Text, Value, field_error
from blackboard.model.findings import Ruling, Topic, TopicDecision
from blackboard.model.operations.base import Listing, Write, operation
from blackboard.model.operations.findings import OnTopic
from blackboard.model.rights import Permission


def _not_blank(text: str) -> str:
    if not text.strip():
        raise field_error("must not be empty: it is shown to whoever reads the topic later")
    return text


@operation("make_ruling", Permission.OPERATE)
class MakeRuling(Write[Ruling], OnTopic):
    """Decides a topic: promotes the value whatever the evidence, and updates reliability."""

    value: Value
    reason: Annotated[Text, AfterValidator(_not_blank)]
    if_version: StrictInt | None = None
    """Fails unless this is still the topic's `version`."""


@operation("rule_out", Permission.OPERATE)
class RuleOut(MakeRuling):
    """Rejects a value whatever the evidence. The topic's other values compete without it."""


@operation("withdraw_ruling", Permission.OPERATE)
class WithdrawRuling(Write[None], OnTopic):
    """Withdraws all of a topic's rulings, so that its evidence decides again."""

    reason: Text | None = None
    if_ruling: Annotated[StrictInt, Field(ge=0, le=MAX_SEQ)] | None = None
    """Fails if the topic has had a ruling since the one with this `seq`."""


@operation("merge", Permission.OPERATE)
class MergeValues(Write[Topic], OnTopic):
    """Counts several wordings on a topic as one value."""

    values: Annotated[Items[Value], Field(min_length=1)]
    into: Value
    """The wording to show. It need not be one of `values`."""
    if_version: StrictInt | None = None
    """Fails unless this is still the topic's `version`."""


@operation("unmerge", Permission.OPERATE)
class UnmergeValues(Write[Topic], OnTopic):
    """Separates merged wordings again."""

    values: Items[Value] = Field(default_factory=list)
    """By default, all that are merged on the topic."""
    if_version: StrictInt | None = None
    """Fails unless this is still the topic's `version`."""


@operation("topic_decisions", Permission.READ)
class ListTopicDecisions(Listing[TopicDecision], OnTopic):
    """Lists a topic's rulings, merges and labels, and their reversals, newest first."""
