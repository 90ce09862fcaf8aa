"""Operations on premises."""

from blackboard.model.findings import Finding
from blackboard.model.operations.base import Listing, operation
from blackboard.model.premises import FindingId
from blackboard.model.rights import Permission


@operation("dependants", Permission.READ)
class ListDependants(Listing[Finding]):
    """Lists the findings that have an observation which rests directly on this one."""

    finding: FindingId
    """Its id."""
