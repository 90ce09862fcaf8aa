"""Operations on whole boards."""

from pydantic import StrictBool

from blackboard.model.fields import Seconds
from blackboard.model.operations.base import Listing, Request, operation
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission


class BoardSummary(Frozen):
    """A board's size and progress."""

    name: str
    seq: int
    """The `seq` of the last entry in its log."""
    behind: int
    """How many log entries the controller has not processed yet."""
    bytes: int
    """Its estimated size in Redis."""
    problems: tuple[str, ...] = ()
    """What the controller has set aside, fails on or waits for, in words."""


@operation("boards", Permission.READ)
class ListBoards(Listing[BoardSummary]):
    """Lists the boards that the token may use, sorted by name."""


@operation("summary", Permission.READ)
class ReadSummary(Request[BoardSummary]):
    """Returns the board's size and progress."""


@operation("settle", Permission.READ, waits=True)
class Settle(Request[None]):
    """Waits until the controller has caught up and no task is ready or running.

    Raises `NotSettled` after `timeout`.
    """

    timeout: Seconds = 30
    tasks: StrictBool = True
    """If false, wait only for the controller."""


@operation("delete", Permission.OPERATE)
class DeleteBoard(Request[None]):
    """Deletes the board and everything on it."""
