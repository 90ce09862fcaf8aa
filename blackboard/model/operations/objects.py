"""Operations on objects: their fields, and the schemas that they must fit."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationInfo

from blackboard.model.fields import (
    At,
    Duration,
    Items,
    Name,
    Share,
    Subject,
    Text,
    Time,
    Value,
    field_error,
    over_limit,
)
from blackboard.model.observations import Kind, Observation
from blackboard.model.operations.base import AsPart, Input, Request, Write, operation
from blackboard.model.premises import Given
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission


def _validate_object(obj: Any, info: ValidationInfo) -> Any:
    if not isinstance(obj, dict) or not obj:
        raise field_error("must be an object with fields: a pydantic model, a dataclass or a dict")
    if not all(map(str.strip, obj)):
        raise field_error("has a field without a name")
    if (limits := info.context) is not None:
        if len(obj) > limits.list_items:
            raise over_limit("list_items", f"has {len(obj):,} fields")
        longest = len(info.data.get("attribute", "")) + 1 + max(map(len, obj))
        if longest > limits.name_chars:
            raise over_limit("name_chars", f"has a field whose attribute is {longest:,} characters")
    return obj


@operation("observe_fields", Permission.WRITE)
class ObserveFields(Write[list[Observation]], AsPart):
    """Records each field of an object as the attribute `attribute.field`: all of them, or none."""

    subject: Subject
    attribute: Name
    obj: Annotated[Value, AfterValidator(_validate_object)]
    """A JSON object. The other arguments are those of `observe`, and apply to each field."""
    confidence: Share | None = None
    note: Text | None = None
    evidence: Items[Value] = Field(default_factory=list)
    origin: Subject | None = None
    cites: Items[Name] = Field(default_factory=list)
    given: Given = Field(default_factory=list)
    observed_at: Time | None = None
    ttl: Duration | None = None
    namespace: Name | None = None

    def writes(self) -> int:
        return len(self.obj)


@operation("get_fields", Permission.READ)
class GetFields(Request[dict[str, Any]]):
    """Returns the promoted value of each attribute `attribute.field` of a subject, by field."""

    subject: Subject
    attribute: Name
    at: At | None = None


class ValueToCheck(Input):
    """A value that might be observed."""

    attribute: Name
    value: Value
    kind: Kind = "value"


class Misfit(Frozen):
    """A value that does not fit its schema."""

    index: int
    """Its position in the request."""
    field: str
    """The part that is wrong, such as `value.total`."""
    message: str


@operation("check_values", Permission.READ)
class CheckValues(Request[list[Misfit]]):
    """Lists those of the values that their policies' schemas would refuse. It writes nothing."""

    values: Items[ValueToCheck]
