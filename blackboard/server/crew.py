"""Runs short jobs side by side on tasks that are used again: a new one costs more than a job."""

import asyncio
from collections.abc import Awaitable, Callable

from anyio.abc import TaskGroup

_MOST_IDLE = 8

Job = Callable[[], Awaitable[None]]


class Crew:
    """Its tasks belong to the group, and end when that is cancelled. A job never waits for one."""

    def __init__(self, tasks: TaskGroup) -> None:
        self._tasks = tasks
        self._idle: list[asyncio.Future[Job]] = []

    def start(self, job: Job) -> None:
        if self._idle and not (turn := self._idle.pop()).done():
            turn.set_result(job)
        else:
            self._tasks.start_soon(self._work, [job])

    async def _work(self, jobs: list[Job]) -> None:
        # In a list, so that an idle task keeps nothing of its last request alive.
        loop = asyncio.get_running_loop()
        while True:
            await jobs.pop()()
            if len(self._idle) >= _MOST_IDLE:
                return
            self._idle.append(loop.create_future())
            jobs.append(await self._idle[-1])
