"""Has Redis rewrite its files after data was deleted, so that the data leaves the disk."""

import logging
import time
from typing import Self

import anyio

from blackboard.model.errors import Unavailable
from blackboard.server.jobs import BackgroundJobs
from namespaces.erasure import files
from namespaces.redis.client import RedisClient
from namespaces.redis.notifications import Watch

logger = logging.getLogger("blackboard.gateway")

_MIN_DELAY = 1.0
_DELAY_PER_SECOND_OF_REWRITING = 4
"""Keeps a large Redis from rewriting without a pause while memories expire one after another."""
_RETRY_DELAY = 10.0


class FileRewriter:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis
        self._watch = Watch()

    @classmethod
    def start(cls, redis: RedisClient, jobs: BackgroundJobs) -> Self:
        rewriter = cls(redis)
        jobs.keep_running("Rewriting files", rewriter._run)
        return rewriter

    async def rewrite(self) -> bool:
        """Returns once the files hold no deleted data, or False if Redis does not allow that."""
        return await files.rewrite(self._redis)

    async def schedule(self) -> None:
        """Asks for a rewrite, which all the deletions of the next moments share."""
        await files.mark_due(self._redis)
        self._watch.wake()

    async def _run(self) -> None:
        redis = self._redis
        with redis.notifications.watch([files.REWRITE]) as self._watch:
            is_due, delay = None, _MIN_DELAY
            while True:
                try:
                    if is_due is None:  # The last server may have stopped before its rewrite.
                        is_due = await files.is_due(redis)
                    while not is_due:
                        is_due = await self._watch.sleep(3600)
                    await files.mark_due(redis)
                    await anyio.sleep(delay)
                    await self._watch.sleep(0)  # This rewrite covers the requests so far.
                    started = time.monotonic()
                    await self.rewrite()
                    duration = time.monotonic() - started
                    delay = max(_MIN_DELAY, duration * _DELAY_PER_SECOND_OF_REWRITING)
                    if not (is_due := await self._watch.sleep(0)):
                        await files.clear_due(redis)
                except Unavailable as error:
                    if is_due:
                        logger.warning("Redis's files still hold deleted data. %s", error)
                    await anyio.sleep(_RETRY_DELAY)
