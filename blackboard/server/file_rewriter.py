"""Has the embedded Redis rewrite its files, so that erased data leaves the disk."""

import anyio

from blackboard.server.jobs import BackgroundJobs
from namespaces.embedded import EmbeddedRedis

_REWRITE_DELAY = 2


class FileRewriter:
    def __init__(self, redis: EmbeddedRedis, jobs: BackgroundJobs) -> None:
        self._redis = redis
        self._jobs = jobs
        self._is_scheduled = False

    async def rewrite(self) -> None:
        await self._redis.rewrite()

    def schedule(self) -> None:
        """Schedules one rewrite for all the erasures of the next few seconds."""
        if not self._is_scheduled:
            self._is_scheduled = True
            self._jobs.start(self._rewrite_later)

    async def _rewrite_later(self) -> None:
        await anyio.sleep(_REWRITE_DELAY)
        self._is_scheduled = False
        await self.rewrite()
