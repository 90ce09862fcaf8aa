"""What all connections of one gateway share."""

import logging
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

from anyio.abc import TaskGroup

from blackboard.model.settings import Settings
from blackboard.server.auth import Revocations
from blackboard.server.crew import Crew
from blackboard.server.rates import WriteRates
from namespaces.embedded import EmbeddedRedis
from namespaces.redis.client import RedisClient

logger = logging.getLogger("blackboard.gateway")

S = TypeVar("S")


class Services:
    def __init__(
        self,
        redis: RedisClient,
        settings: Settings,
        tasks: TaskGroup,
        *,
        folder: Path,
        redis_url: str,
        embedded: EmbeddedRedis | None,
    ) -> None:
        self.redis = redis
        self.settings = settings
        self.limits = settings.limits
        self.folder = folder
        self.redis_url = redis_url
        self.embedded = embedded
        self.inner_url: str | None = None
        """Where this process's own clients connect, if they cannot use the public port."""
        self.rates = WriteRates(self.limits)
        self.revocations = Revocations(redis)
        self._crew = Crew(tasks)
        self._services: dict[Callable[..., Any], Any] = {}
        self.start(self.revocations.run)

    def service(self, kind: Callable[["Services"], S]) -> S:
        """This gateway's one instance of a class, made on first use."""
        if kind not in self._services:
            self._services[kind] = kind(self)
        service: S = self._services[kind]
        return service

    def start(self, work: Callable[..., Awaitable[None]], *arguments: Any) -> None:
        """Runs work beside the connections, until it ends or the gateway stops."""

        async def guarded() -> None:
            try:
                await work(*arguments)
            except Exception:
                logger.exception("Background work failed: %s", work.__qualname__)

        self._crew.start(guarded)
