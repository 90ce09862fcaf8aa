"""Sizes and spaces the batches of a bulk write, so that other writers are not held up."""

import time

import anyio

_MIN_BATCH_SIZE = 4
_MAX_BATCH_SIZE = 128
_THROTTLE_SECONDS = 1.0
_PAUSE_FACTOR = 3
"""While others write, the bulk write pauses this many times as long as it worked."""
_MAX_PAUSE = 0.05


class BulkThrottle:
    """A gateway does one thing at a time, so a large batch delays every request behind it.

    A gap in the seqs between two batches shows that somebody else is writing.
    """

    def __init__(self) -> None:
        self.batch_size = _MIN_BATCH_SIZE
        self._last_seq: int | None = None
        self._batch_started_at = time.monotonic()
        self._throttled_until = 0.0

    async def after_batch(self, first_seq: int, last_seq: int) -> None:
        now = time.monotonic()
        if self._last_seq not in (None, first_seq - 1):
            self._throttled_until = now + _THROTTLE_SECONDS
        if now < self._throttled_until:
            self.batch_size = _MIN_BATCH_SIZE
            await anyio.sleep(min(_PAUSE_FACTOR * (now - self._batch_started_at), _MAX_PAUSE))
        else:
            self.batch_size = min(self.batch_size + 1, _MAX_BATCH_SIZE)
        self._last_seq, self._batch_started_at = last_seq, time.monotonic()
