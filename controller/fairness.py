"""Shares the event loop between boards. A loop over a board's data calls `pause_if_due`."""

import asyncio
import time
from typing import Any

SLICE = 0.008
"""How long work may hold the event loop."""
_PAUSE = 0.002
"""A request takes many passes of the event loop, so one pass between slices is not enough."""


class _Slices:
    def __init__(self) -> None:
        self._started: float | None = None
        self._task: asyncio.Task[Any] | None = None
        self._next_start = 0.0

    async def pause_if_due(self) -> None:
        """Once a task has held the loop for a slice, it waits behind all that has paused before."""
        now = time.monotonic()
        if self._started is not None and now - self._started < SLICE:
            return
        if self._task is not asyncio.current_task():
            self._start(now)
        else:
            start = max(now + _PAUSE, self._next_start)
            self._next_start = start + SLICE + _PAUSE
            await asyncio.sleep(start - now)
            self._start(time.monotonic())

    def _start(self, now: float) -> None:
        self._started, self._task = now, asyncio.current_task()
        asyncio.get_running_loop().call_soon(self._end)

    def _end(self) -> None:
        self._started = self._task = None


pause_if_due = _Slices().pause_if_due
