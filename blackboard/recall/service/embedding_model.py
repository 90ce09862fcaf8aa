"""Loads the embedding model, and calls it behind a circuit breaker."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import anyio
import anyio.to_thread
from circuitbreaker import CircuitBreaker

from blackboard.model.errors import BlackboardError, Unavailable
from blackboard.model.settings import RecallSettings
from blackboard.model.values import digest
from blackboard.recall.columns import Floats
from blackboard.recall.embedders import Embedder, open_embedder

logger = logging.getLogger("blackboard.recall")

TAG_BYTES = 16
_LOAD_TIMEOUT = 30.0
_LOAD_RETRY_INTERVAL = 300
_QUERY_TIMEOUT = 5
_RECOVERY_TIMEOUT = 2.0
_MAX_RETRY_AFTER = 3600
_FALLBACK = "Recall goes by text and graph."


class EmbeddingModel:
    """One failure opens the breaker, so that recalls do not each wait for a time-out.

    After `_RECOVERY_TIMEOUT` the next call probes the model, and closes the breaker if it works.
    An endpoint's `Retry-After` lengthens that pause.
    """

    def __init__(self, settings: RecallSettings) -> None:
        self._settings = settings
        self._load_deadline = time.monotonic() + _LOAD_TIMEOUT
        self._tried, self._loaded = anyio.Event(), anyio.Event()
        self._paused_until = 0.0
        self._breaker = CircuitBreaker(
            failure_threshold=1,
            recovery_timeout=_RECOVERY_TIMEOUT,
            expected_exception=BlackboardError,
        )
        self.embedder: Embedder | None = None

    async def load(self) -> None:
        """Retries until the model is loaded, or the settings turn out to ask for none."""
        name, url = self._settings.model, self._settings.url
        key = os.environ.get("BLACKBOARD_EMBEDDINGS_KEY")
        while True:
            with self._record_failure():
                self.embedder = await anyio.to_thread.run_sync(
                    lambda: open_embedder(name, url=url, key=key)
                )
            self._tried.set()
            if self.embedder is not None:
                self._loaded.set()
            if self._breaker.closed:
                return
            await anyio.sleep(_LOAD_RETRY_INTERVAL)

    async def wait_loaded(self) -> None:
        """Waits for the first attempt to load, but not for a slow download."""
        if not self._tried.is_set():
            with anyio.move_on_after(self._load_deadline - time.monotonic()):
                await self._tried.wait()

    async def wait_usable(self) -> None:
        """Waits for ever if there is no model."""
        await self._loaded.wait()
        while not self.is_usable:  # noqa: ASYNC110 - the breaker half-opens by the clock.
            await anyio.sleep(max(self._paused_until - time.monotonic(), _RECOVERY_TIMEOUT / 2))

    @property
    def is_usable(self) -> bool:
        is_paused = self._breaker.opened or time.monotonic() < self._paused_until
        return self.embedder is not None and not is_paused

    @property
    def note(self) -> str:
        if self._breaker.last_failure is not None:
            return f"{self._breaker.last_failure} Until then: {_FALLBACK.lower()}"
        if self.embedder is not None:
            return f"Recall goes by text, graph and the vectors of {self.embedder.name}."
        if not self._tried.is_set():
            return f"The embedding model is still being fetched. Until then: {_FALLBACK.lower()}"
        if self._settings.model == "none":
            return f'The embedding model is set to "none". {_FALLBACK}'
        return (
            f"No embedding model is installed. {_FALLBACK} "
            "To recall by meaning too, install the extra `embeddings`."
        )

    def tag(self, passage: str) -> bytes:
        """A stored vector is valid if it starts with this: same model, same text."""
        fingerprint = self.embedder.fingerprint if self.embedder else ""
        return digest(f"{fingerprint} {passage}".encode(), TAG_BYTES).encode()

    async def embed(self, texts: Sequence[str], timeout: float | None = None) -> Floats | None:
        """Returns None if the model is missing or failing; `note` then says why."""
        if self.embedder is not None and self.is_usable:
            with self._record_failure():
                with anyio.move_on_after(timeout):
                    return await anyio.to_thread.run_sync(
                        self.embedder.embed, texts, abandon_on_cancel=True
                    )
                raise Unavailable(f"Embedding a query took over {timeout} s.")
        return None

    async def embed_query(self, query: str) -> Floats | None:
        vectors = await self.embed([query], _QUERY_TIMEOUT)
        return None if vectors is None or not vectors.any() else vectors[0]

    @contextmanager
    def _record_failure(self) -> Iterator[None]:
        """Reports the block's outcome to the breaker. Suppresses a failure, and logs a new one."""
        previous = str(self._breaker.last_failure)
        try:
            with self._breaker:
                yield
        except BlackboardError as error:
            if seconds := error.details.get("retry_after"):
                self._paused_until = time.monotonic() + min(seconds, _MAX_RETRY_AFTER)
            if str(error) != previous:
                logger.warning("%s", error)
