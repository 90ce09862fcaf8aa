"""Sets aside the parts of a board that fail, and brings them back when their timers are due."""

import logging

from blackboard.model.set_aside import BoardPart
from controller.failures import PartFailed
from namespaces.board_store import BoardStore
from namespaces.stores import set_aside
from namespaces.stores.commits import Commit, Turn
from namespaces.stores.set_aside import KEEP_MICROS, KEY, TIMER, Failure

logger = logging.getLogger("blackboard.controller")


class SetAsideParts:
    """It is rebuilt with the stages."""

    def __init__(self, board: BoardStore, failures: dict[BoardPart, Failure]) -> None:
        self._board = board
        self._failures = failures
        self._skipped = {part for part, failure in failures.items() if not failure.resumed}

    @classmethod
    async def load(cls, board: BoardStore) -> "SetAsideParts":
        return cls(board, await set_aside.load(board))

    def has(self, part: BoardPart) -> bool:
        return part in self._failures

    def prepare(self, turn: Turn, commit: Commit) -> None:
        """Tells the turn what to skip and what to try again. If that fails, so does the commit."""
        retried = []
        for part in (BoardPart.of(timer.id) for timer in turn.timers if timer.kind == TIMER):
            if part.is_retried and part in self._skipped:
                retried.append(part)
                resumed = self._failures[part].model_copy(update={"resumed": True})
                commit.put(KEY, part.field, resumed.model_dump_json())
                commit.set_timer(TIMER, part.field, turn.now + KEEP_MICROS)
            else:
                commit.drop(KEY, part.field)
            self._skipped.discard(part)
        turn.set_aside, turn.retried = self._skipped, retried

    async def add(self, failed: PartFailed) -> None:
        part, cause = failed.part, failed.__cause__
        if part in self._skipped and failed.timer is None:
            raise failed  # Setting it aside did not help.
        error = type(cause).__name__ if cause else ""
        await set_aside.add(self._board, part, error, failed.name, failed.timer)
        if part not in self._failures:
            message = "On board %r, the controller set aside the %s"
            logger.error(message, self._board.name, part.field, exc_info=cause)
