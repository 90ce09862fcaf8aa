"""The embedding model's life: loading it, doing without it, and trying again."""

import logging
import os
import time
from collections.abc import Sequence

import anyio
import anyio.to_thread

from blackboard.model.errors import BlackboardError, SetupError, Unavailable
from blackboard.model.settings import RecallSettings
from blackboard.model.values import digest
from blackboard.recall.columns import Floats
from blackboard.recall.embedders import Embedder, open_embedder

logger = logging.getLogger("blackboard.recall")

TAG_BYTES = 16
_LOAD_PATIENCE = 30.0
_LOAD_AGAIN_SECONDS = 300
_QUERY_SECONDS = 5
_REST_SECONDS = 2.0
_WITHOUT = "Recall goes by text and graph."


class Model:
    def __init__(self, settings: RecallSettings) -> None:
        self._settings = settings
        self._patience_ends = time.monotonic() + _LOAD_PATIENCE
        self._tried = anyio.Event()
        self._problem: str | None = None
        self._failed_at = 0.0
        self.embedder: Embedder | None = None

    async def load(self) -> None:
        """Returns once there is a model, or it is settled that there will be none."""
        name, url = self._settings.model, self._settings.url
        key = os.environ.get("BLACKBOARD_EMBEDDINGS_KEY")
        while True:
            try:
                self.embedder = await anyio.to_thread.run_sync(
                    lambda: open_embedder(name, url=url, key=key)
                )
            except SetupError as error:
                self._note_failure(error)
            else:
                self._problem = None
                return
            finally:
                self._tried.set()
            await anyio.sleep(_LOAD_AGAIN_SECONDS)

    async def loaded(self) -> None:
        """Waits for the first try, but not for a download that drags on."""
        if not self._tried.is_set():
            with anyio.move_on_after(self._patience_ends - time.monotonic()):
                await self._tried.wait()

    @property
    def is_usable(self) -> bool:
        """False for a moment after a failure, so that not every recall waits for a time-out."""
        resting = self._problem is not None and time.monotonic() < self._failed_at + _REST_SECONDS
        return self.embedder is not None and not resting

    @property
    def note(self) -> str:
        if self._problem is not None:
            return f"{self._problem} Until then: {_WITHOUT.lower()}"
        if self.embedder is not None:
            return f"Recall goes by text, graph and the vectors of {self.embedder.name}."
        if not self._tried.is_set():
            return f"The embedding model is still being fetched. Until then: {_WITHOUT.lower()}"
        if self._settings.model == "none":
            return f'The embedding model is set to "none". {_WITHOUT}'
        return (
            f"No embedding model is installed. {_WITHOUT} "
            "To recall by meaning too, install the extra `embeddings`."
        )

    def tag(self, passage: str) -> bytes:
        """A stored vector is good if it starts with this: same model, same text."""
        fingerprint = self.embedder.fingerprint if self.embedder else ""
        return digest(f"{fingerprint} {passage}".encode(), TAG_BYTES).encode()

    async def embed(self, texts: Sequence[str]) -> Floats | None:
        """None if the model is missing or fails; `note` then says why."""
        if self.embedder is None or not self.is_usable:
            return None
        try:
            vectors = await anyio.to_thread.run_sync(
                self.embedder.embed, texts, abandon_on_cancel=True
            )
        except BlackboardError as error:
            self._note_failure(error)
            return None
        self._problem = None
        return vectors

    async def embed_query(self, query: str) -> Floats | None:
        with anyio.move_on_after(_QUERY_SECONDS):
            vectors = await self.embed([query])
            return None if vectors is None else vectors[0]
        self._note_failure(Unavailable(f"Embedding a query took over {_QUERY_SECONDS} s."))
        return None

    def _note_failure(self, error: BlackboardError) -> None:
        if error.message != self._problem:
            logger.warning("%s", error.message)
        self._problem, self._failed_at = error.message, time.monotonic()
