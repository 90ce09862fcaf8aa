"""Operations that give a board known right values."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, Field, StrictBool, StrictInt

from blackboard.model.errors import InvalidInput
from blackboard.model.fields import MAX_SEQ, Items, Name, Subject, Value, field_error
from blackboard.model.findings import Label
from blackboard.model.operations.base import Input, Write, operation
from blackboard.model.operations.findings import OnTopic
from blackboard.model.rights import Permission
from blackboard.model.values import topic_id, value_key


def _not_blank(value: Any) -> Any:
    if value is None or (isinstance(value, str) and not value.strip()):
        raise field_error("must not be empty")
    return value


class RightValue(Input):
    """The known right value of a topic."""

    subject: Subject
    attribute: Name = "value"
    value: Annotated[Value, AfterValidator(_not_blank)]


def row_error(name: str, index: int, problem: str, **details: Any) -> InvalidInput:
    """The error for one row of the argument `name`."""
    return InvalidInput(f"{name}[{index}]: {problem}", index=index, problem=problem, **details)


def distinct(rows: Iterable[RightValue], name: str) -> dict[int, RightValue]:
    """Each topic's first row, by its position. Raises if another gives it a different value."""
    first: dict[str, tuple[int, RightValue]] = {}
    for index, row in enumerate(rows):
        at, other = first.setdefault(topic_id(row.subject, row.attribute), (index, row))
        if at != index and value_key(other.value) != value_key(row.value):
            problem = f'"{row.subject:.80}" has two values for "{row.attribute:.80}".'
            raise row_error(name, index, problem, other=at)
    return dict(first.values())


@operation("label", Permission.OPERATE)
class AddLabel(Write[Label], RightValue):
    """Gives a topic's right value, to learn from. Unlike a ruling, it does not set the value."""

    if_label: Annotated[StrictInt, Field(ge=0, le=MAX_SEQ)] | None = None
    """Fails unless the topic's label has this `seq`. 0 means that it has none."""


@operation("label_many", Permission.OPERATE)
class AddLabels(Write[list[Label]]):
    """Labels many topics: all of them, or none."""

    labels: Items[RightValue]
    dry_run: StrictBool = False
    """Only check them, and return nothing."""

    def writes(self) -> int:
        return max(len(self.labels), 1)


@operation("unlabel", Permission.OPERATE)
class RemoveLabel(Write[None], OnTopic):
    """Removes a topic's label."""

    if_label: Annotated[StrictInt, Field(ge=0, le=MAX_SEQ)] | None = None
    """Fails unless the topic's label has this `seq`. 0 means that it has none."""
