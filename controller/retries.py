"""Retries a board's failing job behind a circuit breaker, so that other boards carry on."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import anyio
from circuitbreaker import CircuitBreaker

from blackboard.model.errors import BlackboardError, Unavailable

logger = logging.getLogger("blackboard.controller")

T = TypeVar("T")
Report = Callable[[str | None], Awaitable[None]]
"""Takes the type of the job's error, or None once it works again."""

MAX_FAILURES = 3
RETRY_INTERVAL = 0.5
RECOVERY_TIMEOUT = 5


class JobRetrier:
    """After `MAX_FAILURES` in a row, the job gets one attempt every `RECOVERY_TIMEOUT` seconds."""

    def __init__(
        self, board: str, job: str, on_failure: Callable[[], None], report: Report | None = None
    ) -> None:
        self._description = f"{job} failed on board {board!r}"
        self._on_failure = on_failure
        self._report = report
        self.is_reported = False
        self.breaker = CircuitBreaker(MAX_FAILURES, RECOVERY_TIMEOUT)

    async def note_progress(self) -> None:
        """A job that runs for long calls this whenever it makes progress."""
        self.breaker.reset()
        if self.is_reported and self._report is not None:
            await self._report(None)
            self.is_reported = False

    async def run(self, job: Callable[[], Awaitable[T]]) -> T:
        """Returns the job's result. Raises only `Unavailable`, which is no fault of the board."""
        breaker = self.breaker
        while True:
            previous = breaker.last_failure
            try:
                with breaker:
                    return await job()
            except Unavailable:
                breaker.reset()
                raise
            except Exception as error:
                self._on_failure()
                if breaker.failure_count == 1 or type(error) is not type(previous):
                    # The text of an unexpected error may quote a caller's value.
                    expected = isinstance(error, BlackboardError)
                    cause = error if expected else type(error).__name__
                    logger.error("%s: %s", self._description, cause, exc_info=not expected)
                if self._report is not None:
                    self.is_reported = True
                    with suppress(Exception):  # What fails the job may fail this too.
                        await self._report(type(error).__name__)
            await anyio.sleep(breaker.open_remaining if breaker.opened else RETRY_INTERVAL)
