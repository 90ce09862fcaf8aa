"""Operations with which an operator decides a topic: rulings and merges."""

from typing import Annotated

from pydantic import AfterValidator, Field, StrictInt

from blackboard.model.fields import Items, Text, Value
from blackboard.model.findings import Ruling, Topic
from blackboard.model.operations.base import Write, operation
from blackboard.model.operations.findings import OnTopic, _given
from blackboard.model.rights import Permission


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
