"""Background jobs of the gateway."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

from anyio.abc import TaskGroup

from blackboard.server.task_pool import TaskPool

logger = logging.getLogger("blackboard.gateway")


class BackgroundJobs:
    def __init__(self, tasks: TaskGroup) -> None:
        self._pool = TaskPool(tasks)

    def start(self, job: Callable[..., Awaitable[None]], *arguments: Any) -> None:
        """Runs a job until it ends or the gateway stops. Its errors are logged, not raised."""

        async def run() -> None:
            try:
                await job(*arguments)
            except Exception:
                logger.exception("A background job failed: %s", job.__qualname__)

        self._pool.start(run)
