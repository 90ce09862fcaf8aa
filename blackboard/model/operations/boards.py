"""Operations on whole boards."""

from pydantic import StrictBool

from blackboard.model.fields import Seconds
from blackboard.model.operations.base import Listing, Request, operation
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission


class BoardSummary(Frozen):
    name: str
    seq: int
    """The last entry of its log."""
    behind: int
    """Entries that the controller has yet to reach."""
    bytes: int
    """An estimate of what it takes in Redis."""


@operation("boards", Permission.READ)
class ListBoards(Listing[BoardSummary]):
    """The boards that the token may use, by name."""


@operation("summary", Permission.READ)
class ReadSummary(Request[BoardSummary]):
    """Where this board stands."""


@operation("settle", Permission.READ, waits=True)
class Settle(Request[None]):
    """Returns when the controller has caught up, and no task is ready or running."""

    timeout: Seconds = 30
    tasks: StrictBool = True
    """False waits for the controller alone."""


@operation("delete", Permission.OPERATE)
class DeleteBoard(Request[None]):
    """Deletes the board and everything on it."""
