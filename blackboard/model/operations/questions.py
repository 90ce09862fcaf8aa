"""Operations that ask agents about a topic, and record judges' verdicts."""

from typing import Any

from pydantic import Field, StrictBool, StrictInt

from blackboard.model.fields import Duration, Name, Text, Value
from blackboard.model.findings import Topic
from blackboard.model.operations.base import Request, Write, operation
from blackboard.model.operations.findings import OnTopic
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission
from blackboard.model.spending import MaxDollars

DEFAULT_ASKED, MAX_ASKED = 5, 100


@operation("ask", Permission.WRITE)
class Ask(Write[Topic], OnTopic):
    """Asks agents in turn until the topic is promoted or the budget is spent."""

    question: Text | None = None
    """The topic's question in words, unless it has one."""
    details: Value = None
    """Given to each agent that is asked."""
    budget: StrictInt | None = Field(default=None, ge=0, le=MAX_ASKED)
    """The most agents to ask. By default 5, or `parallel` or the policy's quorum if larger."""
    parallel: StrictInt = Field(default=1, ge=1, le=MAX_ASKED)
    """How many agents to ask at once."""
    max_spend: MaxDollars | None = None
    """The most dollars that the answers may cost."""
    timeout: Duration | None = None
    """After it no more agents are asked, and the topic is returned as it is."""
    wait: StrictBool = True
    """False returns the topic at once, while the asking goes on."""


class Comparison(Frozen):
    value: Any
    same: bool | None
    """The stored verdict on the two wordings, if there is one."""


class _Judging(OnTopic):
    version: Name | None = None
    """The judge's version."""
    question: Text | None = None
    """The question that it was given. A verdict is stored for one judge, version and question."""


@operation("comparisons", Permission.WRITE)
class ReadComparisons(Request[list[Comparison]], _Judging):
    """For a judge: the leading values of a topic that this one may be a wording of."""

    value: Value


@operation("judge", Permission.WRITE)
class Judge(Write[None], _Judging):
    """Stores a judge's verdict on two wordings of an attribute, and merges them if they match."""

    first: Value
    second: Value
    same: StrictBool
