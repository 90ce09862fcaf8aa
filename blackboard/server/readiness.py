"""Whether this process can do its work, and if not, why."""

import logging

import anyio

from blackboard.server.jobs import BackgroundJobs
from namespaces.embedded.disk import DiskGuard
from namespaces.redis import health
from namespaces.redis.client import RedisClient

logger = logging.getLogger("blackboard.daemon")

_CHECK_INTERVAL = 1.0


class Readiness:
    def __init__(self, redis: RedisClient, disk: DiskGuard | None, jobs: BackgroundJobs) -> None:
        """`disk` is that of the embedded Redis."""
        self.disk = disk
        self._redis = redis
        self._jobs = jobs

    async def problem(self) -> str | None:
        """What is wrong now, and how to fix it."""
        return self._local_problem() or await health.problem(self._redis)

    def _local_problem(self) -> str | None:
        return (self.disk and self.disk.problem()) or self._jobs.problem()

    async def log_changes(self) -> None:
        """Logs when it stops being ready and when it recovers. While all is well it is silent."""
        traffic = self._redis.traffic
        failures, was_ready = traffic.failures, True
        while True:
            await anyio.sleep(_CHECK_INTERVAL)
            if was_ready and traffic.failures == failures and not self._local_problem():
                continue
            failures, problem = traffic.failures, await self.problem()
            if problem and was_ready:
                logger.error("Not ready. %s", problem)
            elif not problem and not was_ready:
                logger.warning("Ready again.")
            was_ready = problem is None
