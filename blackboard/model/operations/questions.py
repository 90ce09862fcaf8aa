"""Operations that ask agents about a topic, and record judges' verdicts."""

from typing import Any

from pydantic import Field, StrictBool, StrictInt

from blackboard.model.fields import Duration, Text, Value
from blackboard.model.findings import Topic
from blackboard.model.operations.base import Request, Write, operation
from blackboard.model.operations.findings import OnTopic
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission

MAX_ASKED = 100


@operation("ask", Permission.WRITE)
class Ask(Write[Topic], OnTopic):
    """Asks agents, one at a time, until the topic is promoted or the budget is spent."""

    question: Text | None = None
    """The topic's question in words, unless it has one."""
    details: Value = None
    """Given to each agent that is asked."""
    budget: StrictInt = Field(default=5, ge=0, le=MAX_ASKED)
    """The most agents to ask."""
    timeout: Duration | None = None
    """After it no more agents are asked, and the topic is returned as it is."""
    wait: StrictBool = True
    """False returns the topic at once, while the asking goes on."""


class Comparison(Frozen):
    value: Any
    same: bool | None
    """The stored verdict on the two wordings, if there is one."""


@operation("comparisons", Permission.WRITE)
class ReadComparisons(Request[list[Comparison]], OnTopic):
    """For a judge: the leading values of a topic that this one may be a wording of."""

    value: Value


@operation("judge", Permission.WRITE)
class Judge(Write[None], OnTopic):
    """Stores a judge's verdict on two wordings of an attribute, and merges them if they match."""

    first: Value
    second: Value
    same: StrictBool
