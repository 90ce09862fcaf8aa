"""The call that totals what tasks have cost."""

from collections.abc import AsyncIterator

from blackboard.client.handles import Calls
from blackboard.model.operations.spending import ListSpending
from blackboard.model.spending import Spending, SpendingKind


class SpendingCalls(Calls):
    def spending(self, by: SpendingKind = "agent") -> AsyncIterator[Spending]:
        """Lists the totals of what tasks have reported with `Task.spend`.

        Args:
            by: `"agent"`, `"attribute"`, `"run"` or `"chain"`.

        Yields:
            Each total, highest first. An attribute's also has the cost of a promotion.
        """
        return self._list(ListSpending.of(by=by))
