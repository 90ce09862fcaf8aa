"""Runs short jobs concurrently on reused tasks.

`TaskGroup.start_soon` takes about 27 µs of CPU against 5 µs here, and an observation starts two
jobs. With it, the requests of a single caller cost the daemon over 10% more CPU.
"""

import asyncio
from collections.abc import Awaitable, Callable

from anyio.abc import TaskGroup

_MAX_IDLE_TASKS = 8

Job = Callable[[], Awaitable[None]]


class TaskPool:
    """Its tasks belong to the group, and are cancelled with it. A job never waits for a task."""

    def __init__(self, tasks: TaskGroup) -> None:
        self._tasks = tasks
        self._idle: list[asyncio.Future[Job]] = []

    def start(self, job: Job) -> None:
        if self._idle and not (next_job := self._idle.pop()).done():
            next_job.set_result(job)
        else:
            self._tasks.start_soon(self._work, [job])

    async def _work(self, jobs: list[Job]) -> None:
        # The job is passed in a list, so that an idle task keeps no reference to its last one.
        loop = asyncio.get_running_loop()
        while True:
            await jobs.pop()()
            if len(self._idle) >= _MAX_IDLE_TASKS:
                return
            self._idle.append(loop.create_future())
            jobs.append(await self._idle[-1])
