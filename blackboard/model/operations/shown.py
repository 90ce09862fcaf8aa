"""The operation that tells the board which values a source has read."""

from pydantic import Field, StrictBool

from blackboard.model.fields import Items, Name, Subject, Value
from blackboard.model.findings import Finding
from blackboard.model.operations.base import AsPart, Input, Request, operation
from blackboard.model.rights import Permission


class ShownValue(Input):
    """A value of a topic that was put before a model."""

    subject: Subject
    attribute: Name
    value: Value
    refutes: StrictBool = False
    """It was shown as ruled out."""


def sides_shown(finding: Finding) -> list[bool]:
    """What a reader learns of a finding, as `refutes`: that some support it, or rule it out."""
    is_supported = finding.observations_for > 0 or finding.ruled
    return [False] * is_supported + [True] * (finding.observations_against > 0)


@operation("mark_shown", Permission.READ)
class MarkShown(Request[None], AsPart):
    """Records that the caller was shown values. Its later agreement with one is an echo."""

    values: Items[ShownValue] = Field(default_factory=list)
