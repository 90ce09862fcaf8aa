"""Background jobs of the gateway."""

import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any

import anyio
from anyio.abc import TaskGroup

from blackboard.server.task_pool import TaskPool

logger = logging.getLogger("blackboard.gateway")

RESTART_DELAY = 1.0
RECOVERY_SECONDS = 2.0
"""A job that was started again has recovered once it has run for this long."""


class BackgroundJobs:
    def __init__(self, tasks: TaskGroup) -> None:
        self._pool = TaskPool(tasks)
        self._failures: dict[str, tuple[str, float]] = {}

    def problem(self) -> str | None:
        """Names a job of `keep_running` that has failed and has not recovered."""
        for name, (cause, failed_at) in self._failures.items():
            if time.monotonic() - failed_at < RESTART_DELAY + RECOVERY_SECONDS:
                return f"{name} keeps failing with {cause}. The server's log has the details."
        return None

    def keep_running(self, name: str, job: Callable[..., Awaitable[None]], *arguments: Any) -> None:
        """Runs a job for as long as the gateway, and starts it again after any error."""

        async def run() -> None:
            while True:
                started = time.monotonic()
                try:
                    return await job(*arguments)
                except Exception as error:
                    if name not in self._failures or time.monotonic() - started > RECOVERY_SECONDS:
                        logger.exception("%s failed, and is started again", name)
                    self._failures[name] = _kind_of(error), time.monotonic()
                await anyio.sleep(RESTART_DELAY)

        self._pool.start(run)

    def start(self, job: Callable[..., Awaitable[None]], *arguments: Any) -> None:
        """Runs a job until it ends or the gateway stops. Its errors are logged, not raised."""

        async def run() -> None:
            try:
                await job(*arguments)
            except Exception:
                logger.exception("A background job failed: %s", job.__qualname__)

        self._pool.start(run)


def _kind_of(error: Exception) -> str:
    """The error's type alone, since its text may quote a caller's value."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return type(error).__name__
