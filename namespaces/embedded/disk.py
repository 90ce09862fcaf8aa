"""Keeps a full disk from ending the embedded Redis, which exits when it cannot append a write.

Writes that add data are refused while there is still room for a rewrite of Redis's files, which is
the only way that deleted data frees space. If something else fills the disk, a reserve file is
deleted, so that reads and deletions go on.
"""

import errno
import math
import shutil
import time
from contextlib import suppress
from pathlib import Path

import anyio
import anyio.to_thread
from redis.exceptions import ResponseError

from blackboard.model.errors import BlackboardError, LimitExceeded
from blackboard.model.limits import KIB, MIB
from namespaces.redis import health
from namespaces.redis.client import RedisClient

RESERVE_FILE = "reserve"

_MAX_MARGIN = 64 * MIB
_MAX_RESERVE = 8 * MIB
_MIN_FREE = 64 * KIB
"""With less, not even a deletion is sent to Redis."""
_MAX_FILL_RATE = 100 * MIB
"""Bytes a second. The next check comes before writers this fast could use up the room."""
_MEASURE_INTERVAL = 0.01
_FAILURE_SECONDS = 2
"""How long writes are refused after one has ended Redis, so that its resend does not."""
_REWRITE_INTERVAL = 5


class DiskGuard:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        usage = shutil.disk_usage(folder)
        self.free = usage.free
        self._margin = min(_MAX_MARGIN, usage.total // 8)
        self._reserve_bytes = min(_MAX_RESERVE, usage.total // 16)
        self._has_reserve = False
        self._measured_at = 0.0
        self._data_bytes = 0
        """About what a rewrite would write."""
        self._is_rewriting = False
        self._lacks_room = False
        """Whether a rewrite would not fit, as of the last moment when none was taking up room."""
        self._rewritten_bytes, self._rewritten_at = math.inf, -math.inf
        self._failure: str | None = None
        self._failed_at = -math.inf

    @property
    def needed(self) -> int:
        """The free bytes below which writes are refused."""
        return self._data_bytes + self._floor

    @property
    def _floor(self) -> int:
        return self._margin + (0 if self._has_reserve else self._reserve_bytes)

    def problem(self) -> str | None:
        """Why writes that add data are refused, if they are."""
        self._measure()
        cause = self._failure
        if self.free < (self.needed if self._lacks_room else self._floor):
            cause = f"{self.free / MIB:,.1f} MiB are free, and it needs {self.needed / MIB:,.1f}"
        if cause is None:
            return None
        fix = "Make room on it" + (", or delete a board" if self.free >= _MIN_FREE else "")
        return (
            f"The disk of the data folder {self._folder} is full: {cause}. "
            f"{fix}; writes then resume by themselves."
        )

    def refusal(self, adds_data: bool) -> LimitExceeded | None:
        """The error for a write that must not reach Redis now."""
        self._measure()
        if (adds_data or self.free < _MIN_FREE) and (problem := self.problem()):
            return LimitExceeded(problem, limit="disk")
        return None

    def on_write_failure(self, cause: str) -> None:
        """Redis could not write after all, as under a quota. Any thread may call this."""
        self._failed_at, self._failure = time.monotonic(), f"Redis could not write ({cause})"
        self.release_reserve()

    def release_reserve(self) -> None:
        self._has_reserve = False
        with suppress(OSError):
            (self._folder / RESERVE_FILE).unlink()

    async def run(self, redis: RedisClient) -> None:
        """Follows the size of the data, keeps the reserve, and has files rewritten in time."""
        while True:
            with suppress(BlackboardError, ResponseError):
                (info,) = (await health.infos(redis, "memory", "persistence")).values()
                # While Redis is loading, it shows no sizes.
                if "aof_current_size" in info and self._update(info):
                    self._rewritten_bytes, self._rewritten_at = self._data_bytes, time.monotonic()
                    await redis.call_primaries("BGREWRITEAOF")
            self._measure()
            is_held = time.monotonic() - self._failed_at < _FAILURE_SECONDS
            if not self._has_reserve and self.free >= self.needed and not is_held:
                await anyio.to_thread.run_sync(self._take_reserve)
            room = self.free - self.needed - self._margin
            await anyio.sleep(min(max(room / _MAX_FILL_RATE, 0.1), 1))

    def _measure(self) -> None:
        if time.monotonic() - self._measured_at < _MEASURE_INTERVAL:
            return
        with suppress(OSError):
            self.free = shutil.disk_usage(self._folder).free
            if self._has_reserve and self.free < self._margin:
                self.release_reserve()
                self.free = shutil.disk_usage(self._folder).free
        self._measured_at = time.monotonic()

    def _update(self, info: health.Info) -> bool:
        """Takes in Redis's sizes. Returns whether a rewrite is needed, and would fit."""
        size, base = int(info["aof_current_size"]), int(info["aof_base_size"])
        self._data_bytes = min(size, int(info["used_memory_dataset"]))
        # The old files are freed a moment after a rewrite ends.
        was_rewriting, self._is_rewriting = (
            self._is_rewriting,
            info["aof_rewrite_in_progress"] == "1",
        )
        if was_rewriting or self._is_rewriting:
            return False
        self._measure()
        self._lacks_room = self.free < self.needed
        is_too_soon = time.monotonic() - self._rewritten_at < _REWRITE_INTERVAL
        if is_too_soon or self.free < self._data_bytes + _MIN_FREE:
            return False
        # The data's size is an estimate, so only a change since the last rewrite justifies another.
        has_changed = size - base > self._margin or self._data_bytes < 0.8 * self._rewritten_bytes
        has_garbage = has_changed and size - self._data_bytes > self._margin / 2
        is_short = self.free < self.needed + self._margin
        # A rewrite also starts a new file, which gets past a limit on one file's size.
        return (is_short and has_garbage) or self._failed_at > self._rewritten_at

    def _take_reserve(self) -> None:
        failed_at = self._failed_at
        try:
            with (self._folder / RESERVE_FILE).open("wb") as file:
                # After a failure, twice the size shows that there is room beside the reserve.
                file.write(bytes(self._reserve_bytes * (2 if self._failure else 1)))
                file.truncate(self._reserve_bytes)
        except OSError as error:
            if error.errno != errno.EFBIG:  # A limit on one file's size leaves room for others.
                return self.on_write_failure(error.strerror or "no reason given")
        if failed_at == self._failed_at:
            self._has_reserve, self._failure, self._measured_at = True, None, 0
        return None
