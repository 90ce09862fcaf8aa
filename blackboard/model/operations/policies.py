"""Operations on policies."""

from typing import Annotated

from pydantic import Field, StrictBool, StrictInt

from blackboard.model.fields import Duration, Items, Name, Share, Value
from blackboard.model.findings import Policy
from blackboard.model.operations.base import Input, Listing, Write, operation
from blackboard.model.operations.questions import MAX_ASKED
from blackboard.model.rights import Permission


class PolicyFields(Input):
    """See `Policy`."""

    many: StrictBool = False
    tolerance: Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)] | None = None
    choices: Annotated[Items[Value], Field(min_length=1)] | None = None
    half_life: Duration | None = None
    threshold: Share = 0.9
    min_voices: StrictInt = Field(default=2, ge=1, le=1_000_000)
    requires: Items[Name] = Field(default_factory=list)
    ask: StrictInt = Field(default=0, ge=0, le=MAX_ASKED)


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
