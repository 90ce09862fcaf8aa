"""Sizes and spaces the parts of a bulk write, so that it yields to the board's other writers."""

import time

import anyio

_SMALLEST_PART = 4
_LARGEST_PART = 128
_COURTESY_SECONDS = 1.0
_REST = 3
"""While others write, the bulk write rests this many times as long as it worked."""
_LONGEST_REST = 0.05


class Pace:
    """A gateway does one thing at a time, so a large part holds up every request behind it.

    A gap in the seqs between two parts shows that somebody else is writing.
    """

    def __init__(self) -> None:
        self.size = _SMALLEST_PART
        self._last_seq: int | None = None
        self._began = time.monotonic()
        self._courteous_until = 0.0

    async def after_part(self, first_seq: int, last_seq: int) -> None:
        now = time.monotonic()
        if self._last_seq not in (None, first_seq - 1):
            self._courteous_until = now + _COURTESY_SECONDS
        if now < self._courteous_until:
            self.size = _SMALLEST_PART
            await anyio.sleep(min(_REST * (now - self._began), _LONGEST_REST))
        else:
            self.size = min(self.size + 1, _LARGEST_PART)
        self._last_seq, self._began = last_seq, time.monotonic()
