"""Operations that report and total what tasks cost."""

from pydantic import Field, StrictInt

from blackboard.model.fields import Name, Subject
from blackboard.model.operations.base import Listing, Write, operation
from blackboard.model.rights import Permission
from blackboard.model.spending import Dollars, Spending, SpendingKind


@operation("spend", Permission.WRITE)
class Spend(Write[None]):
    """Adds to the cost of one of the caller's tasks. It needs no lease: the money is spent."""

    task: Name
    usd: Dollars = 0
    tokens: StrictInt = Field(default=0, ge=0, le=10**12)
    run: Subject | None = None
    """The run that the cost also counts towards."""

    def writes(self) -> int:
        return 0


@operation("spending", Permission.INSPECT)
class ListSpending(Listing[Spending]):
    """Lists the totals of reported costs, highest first."""

    by: SpendingKind = "agent"
