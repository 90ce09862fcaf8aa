"""Operations on claims."""

from typing import Literal

from blackboard.model.dispatch import ClaimInfo
from blackboard.model.fields import Duration, Items, Name, Subject, Value
from blackboard.model.operations.base import Listing, Write, operation
from blackboard.model.rights import Permission


@operation("claim", Permission.WRITE)
class TakeClaim(Write[ClaimInfo | None]):
    """Claims the first of the keys that is free and not done."""

    keys: Items[Subject]
    lease: Duration = 300


@operation("change_claim", Permission.WRITE)
class ChangeClaim(Write[None]):
    """Renews, finishes or releases the caller's claim."""

    key: Subject
    id: Name
    change: Literal["renew", "done", "release"]
    lease: Duration = 300
    result: Value = None


@operation("claims", Permission.READ)
class ListClaims(Listing[ClaimInfo]):
    """Lists claims, by key."""

    state: Literal["held", "expired", "done"] | None = None
    source: Name | None = None
