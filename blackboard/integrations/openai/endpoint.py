"""Calls a model at an OpenAI-compatible endpoint, and reports what the call cost."""

import json
import math
import os
import urllib.request
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlsplit

import anyio

from blackboard.client.agents.task import Task
from blackboard.client.sync_bridge import in_thread
from blackboard.model.credentials import mask_credentials
from blackboard.model.errors import InvalidInput
from blackboard.model.fields import Duration, Name
from blackboard.model.loopback import is_loopback
from blackboard.model.operations.base import Input
from blackboard.model.retry_after import retry_seconds
from blackboard.model.spending import Dollars

_DEFAULT_URL = "https://api.openai.com/v1"
_BACKOFF = (0.5, 2.0)
_MAX_RETRY_AFTER = 60
_MAX_RESPONSE_BYTES = 8 * 2**20
_MAX_QUOTED_CHARS = 500
_MIN_SECRET_CHARS = 8
_CHARS_PER_TOKEN = 4


class ModelError(Exception):
    """A model's endpoint failed, or its reply could not be used. It never holds the key."""


class Completion(NamedTuple):
    text: str
    refusal: str | None = None
    """Why the model or its provider declined to answer."""


class Usage(NamedTuple):
    input_tokens: int
    output_tokens: int


class _Response(NamedTuple):
    status: int
    body: str
    retry_after: float | None = None


class _Options(Input):
    model: Name
    input_price: Dollars | None
    output_price: Dollars | None
    timeout: Duration


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Following a redirect would hand the key to whichever host it names."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


class Endpoint:
    """One model at one address. `ModelAgent` describes the arguments."""

    def __init__(
        self, model: str, base_url: str | None, api_key: str | None, **options: Any
    ) -> None:
        self._options = _Options.of(model=model, **options)
        if (self._options.input_price is None) != (self._options.output_price is None):
            raise InvalidInput("Give both input_price and output_price.", field="output_price")
        self.model = model
        self.has_prices = self._options.input_price is not None
        self._url = _completions_url(base_url or os.environ.get("OPENAI_BASE_URL") or _DEFAULT_URL)
        self._key = (os.environ.get("OPENAI_API_KEY", "") if api_key is None else api_key).strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InvalidInput("The API key has a character that no key has.", field="api_key")
        proxies = urllib.request.ProxyHandler({} if is_loopback(self._url) else None)
        self._opener = urllib.request.build_opener(_NoRedirects, proxies)

    def price(self, usage: Usage) -> float:
        """In dollars; 0 without prices."""
        prices = self._options.input_price or 0, self._options.output_price or 0
        return (usage.input_tokens * prices[0] + usage.output_tokens * prices[1]) / 1e6

    async def complete(
        self, task: Task, instructions: str, content: str, reply_format: dict[str, Any]
    ) -> Completion:
        """Charges the task for the call, even if its reply cannot be used."""
        request = {
            "model": self.model,
            "messages": [
                {"role": "system", "content": instructions},
                {"role": "user", "content": content},
            ],
        }
        shape = {"type": "json_schema", "json_schema": reply_format}
        response = await self._post(request | {"response_format": shape})
        if response.status in (400, 422):
            # Not every endpoint takes a schema.
            response = await self._post(request)
        reply = _json_object(response.body)
        usage = _reported_usage(reply)
        try:
            completion = self._read(response, reply)
            if usage is None and self.has_prices:
                # Without an estimate, a spend limit would never be reached.
                texts = instructions + content, completion.text
                usage = Usage(*(len(text) // _CHARS_PER_TOKEN + 1 for text in texts))
        finally:
            if usage is not None:
                await task.spend(usd=self.price(usage), tokens=sum(usage))
        return completion

    def error(self, problem: str, quoted: str = "") -> ModelError:
        text = f"{problem}: {quoted}" if quoted else f"{problem}."
        text = mask_credentials(text.replace(self._key, "***") if self._key else text)
        address = self._url.partition("?")[0]
        return ModelError(f'The model "{self.model}" at {address} {text[:_MAX_QUOTED_CHARS]}')

    def _read(self, response: _Response, reply: dict[str, Any]) -> Completion:
        if response.status != 200:
            raise self.error(f"answered HTTP {response.status}", _message(reply) or response.body)
        choice = reply["choices"][0] if _is_list_of_objects(reply.get("choices")) else {}
        if reply.get("error") or choice.get("error"):
            raise self.error("sent an error", _message(choice) or _message(reply))
        message = choice.get("message")
        if not isinstance(message, dict):
            raise self.error("sent no choices", _message(reply) or response.body)
        if message.get("refusal") or choice.get("finish_reason") == "content_filter":
            return Completion("", str(message.get("refusal") or "The provider filtered the reply."))
        if choice.get("finish_reason") == "length":
            raise self.error("ran out of tokens before its reply was complete")
        content: Any = message.get("content") or ""
        if _is_list_of_objects(content):
            content = "".join(str(part.get("text", "")) for part in content)
        return Completion(str(content))

    async def _post(self, request: dict[str, Any]) -> _Response:
        send = partial(self._send, json.dumps(request).encode())
        # The agent's concurrency is the limit, and not the size of anyio's pool of threads.
        unlimited = anyio.CapacityLimiter(math.inf)
        for pause in _BACKOFF:
            response: _Response = await in_thread(send, unlimited)
            is_passing = response.status in (408, 429) or response.status >= 500
            if not is_passing or (response.retry_after or 0) > _MAX_RETRY_AFTER:
                return response
            await anyio.sleep(pause if response.retry_after is None else response.retry_after)
        return await in_thread(send, unlimited)

    def _send(self, body: bytes) -> _Response:
        headers = {"Content-Type": "application/json", "User-Agent": "agent-blackboard"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        request = urllib.request.Request(self._url, body, headers)
        try:
            try:
                response = self._opener.open(request, timeout=self._options.timeout)
            except HTTPError as refused:
                response = refused
            with response:
                text = response.read(_MAX_RESPONSE_BYTES).decode(errors="replace")
        except (OSError, HTTPException) as error:
            raise self.error("did not answer", str(getattr(error, "reason", error))) from None
        # Local servers take any word as a key, and a reply may well contain that word.
        if len(self._key) >= _MIN_SECRET_CHARS:
            text = text.replace(self._key, "***")
        return _Response(response.status, text, retry_seconds(response.headers["Retry-After"]))


def _completions_url(base_url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(base_url)
        is_plain = base_url.isascii() and base_url.isprintable() and " " not in base_url
        has_host = parts.hostname and parts.port != 0 and "@" not in parts.netloc
        if parts.scheme in ("http", "https") and has_host and is_plain:
            path = parts.path.rstrip("/").removesuffix("/chat/completions")
            return parts._replace(path=f"{path}/chat/completions").geturl()
    raise InvalidInput(
        'base_url must be an address such as "http://127.0.0.1:8080/v1", with no user or password.',
        field="base_url",
    )


def _json_object(text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(content := json.loads(text), dict):
            return content
    return {}


def _is_list_of_objects(content: Any) -> bool:
    return isinstance(content, list) and {type(item) for item in content} == {dict}


def _message(reply: dict[str, Any]) -> str:
    error = reply.get("error") or reply.get("message") or ""
    return str(error.get("message") or error) if isinstance(error, dict) else str(error)


def _reported_usage(reply: dict[str, Any]) -> Usage | None:
    if not isinstance(usage := reply.get("usage"), dict):
        return None
    read, written, total = (
        count if type(count := usage.get(f"{name}_tokens")) is int and count > 0 else 0
        for name in ("prompt", "completion", "total")
    )
    # Some providers count a model's reasoning only in the total, and bill it as output.
    return Usage(read, max(written, total - read)) if read or written or total else None
