"""Calls on premises."""

from collections.abc import AsyncIterator

from blackboard.client.handles import Calls
from blackboard.model.findings import Finding
from blackboard.model.operations.premises import ListDependants
from blackboard.model.premises import FindingRef


class PremiseCalls(Calls):
    def dependants(self, finding: FindingRef) -> AsyncIterator[Finding]:
        """Lists the findings that rest directly on this one, whatever their status.

        Args:
            finding: A finding, or its id.

        Yields:
            Each finding that has a current observation which was made with this one in `given`.

        Raises:
            NotFound: If the board has no such finding.
        """
        return self._list(ListDependants.of(finding=finding))
