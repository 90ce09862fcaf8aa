"""An embedding model behind an OpenAI-compatible endpoint."""

import hashlib
import json
import urllib.request
from collections.abc import Sequence
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit

import numpy as np

from blackboard.model.credentials import mask_credentials
from blackboard.model.errors import SetupError, Unavailable
from blackboard.model.loopback import is_loopback
from blackboard.model.retry_after import retry_seconds
from blackboard.recall.columns import Floats
from blackboard.recall.vectors import unit_length

_MAX_CHARS = 4000
_MIN_SHORTENED_CHARS = 100
_MAX_MESSAGE_BYTES = 300
_TEXT_ERRORS = (400, 413, 422, 500)
"""What endpoints answer to a text that is too long, or that they refuse."""
_PROBE = "test"


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Following a redirect would hand the key to whichever host it names."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


class EndpointEmbedder:
    """A model behind `POST {url}/embeddings`, as OpenAI, Ollama and vLLM serve it."""

    def __init__(self, model: str, url: str, key: str | None, timeout: float = 20) -> None:
        if not url.startswith(("http://", "https://")):
            raise SetupError(f'The embedding endpoint "{url}" must start with http:// or https://.')
        self.name = model
        self.fingerprint = hashlib.sha256(f"endpoint:{model}".encode()).hexdigest()[:16]
        parts = urlsplit(url)
        path = parts.path.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self._url = parts._replace(path=path, fragment="").geturl()
        self._shown_url = self._url.partition("?")[0]  # A query may hold a key.
        self._key = key
        self._headers = {"Content-Type": "application/json"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"
            if "api-version=" in parts.query:
                self._headers["api-key"] = key  # Azure's header.
        self._timeout = timeout
        proxies = urllib.request.ProxyHandler({} if is_loopback(url) else None)
        self._opener = urllib.request.build_opener(_NoRedirects, proxies)

    def embed(self, texts: Sequence[str]) -> Floats:
        try:
            vectors = np.array(self._fetch([text[:_MAX_CHARS] for text in texts]), np.float32)
        except (OSError, HTTPException) as error:
            raise self._failure(str(error)) from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise self._malformed_reply() from error
        has_one_row_each = vectors.ndim == 2 and len(vectors) == len(texts)
        if not (has_one_row_each and vectors.size and np.isfinite(vectors).all()):
            raise self._malformed_reply()
        return unit_length(vectors)

    def _fetch(self, texts: list[str]) -> list[Any]:
        """One text that the endpoint cannot take must not stall the rest."""
        try:
            return self._post(texts)
        except Unavailable as error:
            if error.details["status_code"] not in _TEXT_ERRORS or error.details["retry_after"]:
                raise
        # If this fails too, the fault is the endpoint's, and its message quotes nobody's text.
        (probe,) = self._post([_PROBE])
        if half := len(texts) // 2:
            return self._fetch(texts[:half]) + self._fetch(texts[half:])
        return [self._shortened(texts[0]) or [0] * len(probe)]

    def _shortened(self, text: str) -> Any:
        """Tries the whole text once more, since a 500 may pass, and then ever less of it."""
        while True:
            try:
                return self._post([text])[0]
            except Unavailable as error:
                if error.details["status_code"] not in _TEXT_ERRORS:
                    raise
            if len(text) < _MIN_SHORTENED_CHARS:
                self._post([_PROBE])  # It may have gone down meanwhile.
                return None
            text = text[: len(text) // 2]

    def _post(self, texts: list[str]) -> list[Any]:
        body = json.dumps({"model": self.name, "input": texts}).encode()
        try:
            request = urllib.request.Request(self._url, body, self._headers)
            with self._opener.open(request, timeout=self._timeout) as response:
                rows = sorted(json.load(response)["data"], key=lambda row: row.get("index", 0))
        except HTTPError as error:
            with error:
                said = " ".join(error.read(_MAX_MESSAGE_BYTES).decode(errors="replace").split())
            raise self._failure(
                f"{error}: {said}" if said else str(error),
                status_code=error.code,
                retry_after=retry_seconds(error.headers["Retry-After"]),
            ) from error
        return [row["embedding"] for row in rows]

    def _failure(self, cause: str, **details: Any) -> Unavailable:
        cause = mask_credentials(cause.replace(self._key, "***") if self._key else cause)
        advice = "Check its address, its key and the model's name."
        if seconds := details.get("retry_after"):
            advice = f"It asks for a pause of {seconds:.0f} s."
        return Unavailable(
            f"The embedding endpoint {self._shown_url} failed ({cause}). {advice}", **details
        )

    def _malformed_reply(self) -> Unavailable:
        return Unavailable(
            f"The embedding endpoint {self._shown_url} did not answer with one vector for each "
            "text. Check that it follows OpenAI's embeddings API."
        )
