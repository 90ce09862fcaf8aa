"""Shares the event loop between boards. A loop over a board's data calls `pause_if_due`."""

import asyncio
import time
from typing import Any

SLICE = 0.008
"""How long work may hold the event loop: twice this, if it began in another task's slice."""
_PAUSE = 0.002
"""A request takes many passes of the event loop, so one pass between slices is not enough."""
_PASSES = 3
"""From a socket becoming readable until the task that waits for it has run."""
_IDLE_SECONDS = 0.0001
"""Passes of the event loop that take less CPU time than this have found nothing to do."""


class _Slices:
    def __init__(self) -> None:
        self._started: float | None = None
        self._task: asyncio.Task[Any] | None = None
        self._next_start = 0.0
        self._is_alone = False
        """Whether nothing else ran during the last pause."""

    async def pause_if_due(self) -> None:
        """Once a task has held the loop for a slice, it waits behind all that has paused before."""
        now = time.monotonic()
        if self._started is not None and now - self._started < SLICE:
            return
        if self._task is not asyncio.current_task():
            self._start(now)
        else:
            await self._pause(now)
            self._start(time.monotonic())

    async def _pause(self, now: float) -> None:
        if self._is_alone:
            cpu = time.thread_time()
            for _ in range(_PASSES):
                await asyncio.sleep(0)
            if time.thread_time() - cpu < _IDLE_SECONDS:
                return
        start, self._is_alone = max(now + _PAUSE, self._next_start), False
        self._next_start, cpu = start + SLICE + _PAUSE, time.thread_time()
        await asyncio.sleep(start - now)
        if time.thread_time() - cpu < 2 * _IDLE_SECONDS:
            self._is_alone, self._next_start = True, 0.0

    def _start(self, now: float) -> None:
        self._started, self._task = now, asyncio.current_task()
        asyncio.get_running_loop().call_soon(self._end)

    def _end(self) -> None:
        self._started = self._task = None


pause_if_due = _Slices().pause_if_due
