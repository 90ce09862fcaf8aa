"""Slows a board's bulk writers to the pace of its controller, so that others can still read."""

import time
from collections import Counter
from collections.abc import Iterable

from namespaces.stores.boards import Lag

BULK_ROWS = 32
"""A source that has more rows queued than this is a bulk writer."""
MAX_LAG_ENTRIES = 3000
MAX_LAG_SECONDS = 0.5
MAX_BACKLOG = 50_000
"""With more entries behind than this, every writer is slowed."""
STALL_SECONDS = 3.0
"""A controller that makes no progress for this long slows nobody: writes outlast its outages."""
_ROWS_PER_CHECK = 500
_MAX_BOARDS = 1000


class Backpressure:
    def __init__(self) -> None:
        self._unchecked: Counter[str] = Counter()
        """By board: the rows written since its controller was last seen to keep up."""
        self._cursors: dict[str, tuple[int, float]] = {}
        """For a board that is behind: its controller's cursor, and when that was first seen."""

    def count(self, board: str, rows: int) -> None:
        if board not in self._unchecked and len(self._unchecked) >= _MAX_BOARDS:
            oldest = next(iter(self._unchecked))
            del self._unchecked[oldest]
            self._cursors.pop(oldest, None)
        self._unchecked[board] += rows

    def is_due(self, board: str) -> bool:
        return self._unchecked[board] >= _ROWS_PER_CHECK

    def slowed(self, board: str, lag: Lag, queued: Iterable[tuple[str, int]]) -> set[str]:
        """Of the sources that have these numbers of rows queued, returns those that must wait."""
        now = time.monotonic()
        cursor, since = self._cursors.pop(board, (None, now))
        if lag.entries <= MAX_LAG_ENTRIES and lag.seconds <= MAX_LAG_SECONDS:
            self._unchecked.pop(board, None)
            return set()
        since = since if cursor == lag.cursor else now
        self._cursors[board] = lag.cursor, since
        if not lag.has_controller or now - since > STALL_SECONDS:
            return set()
        rows: Counter[str] = Counter()
        for source, count in queued:
            rows[source] += count
        return {name for name in rows if rows[name] > BULK_ROWS or lag.entries > MAX_BACKLOG}
