"""How far dispatch has come in the log.

A turn creates a bounded number of tasks, and none on a full board. Dispatch then falls behind the
controller's cursor, and reads the entries in between again. Findings do not wait for it.
"""

from blackboard.model.set_aside import BoardPart
from controller.failures import PartFailed
from namespaces.board_store import BoardStore
from namespaces.stores import log
from namespaces.stores.commits import MAX_ENTRIES, Commit, Turn
from namespaces.stores.log import LogEntry

MAX_MATCHES = 500
"""A turn stops once events have matched triggers this many times. It never splits an event."""
_MIN_ENTRIES = 8
_SPACE_TIMER = "space"
_SPACE_CHECK_MICROS = 2_000_000


class Backlog:
    def __init__(self, board: BoardStore, max_bytes: int) -> None:
        self._board = board
        self._max_bytes = max_bytes
        self._count = MAX_ENTRIES
        """How many entries to look at: about twice what the last turn got through."""
        self._is_waiting = False
        self.is_busy = False

    def room(self, turn: Turn) -> int:
        """How many matches the turn may have."""
        return MAX_MATCHES if turn.board_bytes <= self._max_bytes else 0

    async def next_entries(self, turn: Turn) -> list[LogEntry]:
        if turn.dispatched >= turn.cursor:
            return turn.entries
        page = await log.read(self._board, turn.dispatched, self._count)
        gap = BoardPart("gap", str(turn.dispatched + 1))
        if page.first > turn.dispatched + 1 and gap not in turn.set_aside:
            raise PartFailed(gap)
        entries = [entry for entry in page.entries if entry.seq <= turn.cursor]
        if entries and entries[-1].seq < turn.cursor:
            return entries
        return entries + turn.entries[: self._count]

    def advance(
        self, turn: Turn, commit: Commit, entries: list[LogEntry], stopped_at: int | None
    ) -> int:
        """Records how far the turn came, and returns the time by which its windows close.

        That is the log's clock, so that a lagging controller cuts no window short.
        """
        done = [entry for entry in entries if stopped_at is None or entry.seq < stopped_at]
        last = stopped_at - 1 if stopped_at else entries[-1].seq if entries else turn.end
        is_waiting = stopped_at is not None and not self.room(turn)
        self.is_busy = last < turn.end and not is_waiting
        if last < turn.end:
            commit.dispatch_later(last + 1)
            self._count = min(max(2 * len(done), _MIN_ENTRIES), 2 * MAX_ENTRIES)
        if is_waiting and (turn.has_input or not self._is_waiting):
            commit.set_timer(_SPACE_TIMER, "", turn.now + _SPACE_CHECK_MICROS)
        self._is_waiting = is_waiting
        return done[-1].time if done and last < turn.head and not is_waiting else turn.now
