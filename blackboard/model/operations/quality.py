"""Operations that measure how often a board is right."""

from typing import Annotated

from pydantic import Field, StrictInt

from blackboard.model.fields import Items, Name
from blackboard.model.findings import Topic
from blackboard.model.operations.base import Request, Write, operation
from blackboard.model.operations.labels import RightValue
from blackboard.model.quality import Evaluation, Quality
from blackboard.model.rights import Permission


@operation("evaluate", Permission.READ)
class Evaluate(Request[Evaluation]):
    """Scores the board against right values, and changes nothing."""

    rows: Annotated[Items[RightValue], Field(min_length=1)]


@operation("audit", Permission.OPERATE)
class DrawAudit(Write[list[Topic]]):
    """Draws topics at random, for a person to label. Only such labels certify a precision."""

    attribute: Name
    count: StrictInt = Field(ge=1, le=1000)


@operation("quality", Permission.READ)
class ReadQuality(Request[Quality]):
    """An attribute's audited precision, the threshold in force, and the audits still needed."""

    attribute: Name
