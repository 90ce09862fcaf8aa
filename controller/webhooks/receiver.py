"""Posts messages to a webhook's address.

It uses httpcore, which follows no redirect, keeps no cookie, and logs no URL.
"""

import socket
import ssl
import time
import urllib.request
from base64 import b64encode
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes, urlsplit

import anyio
import httpcore

from blackboard.model.loopback import is_loopback
from blackboard.model.retry_after import retry_seconds
from blackboard.model.settings import WebhookSettings
from blackboard.model.webhooks import address_problem
from controller.webhooks.messages import Message

_CONNECT_TIMEOUT = 3
"""For each of a name's addresses but the last."""
_MAX_REPLY_BYTES = 64 * 1024
_REPLY_BODY_TIMEOUT = 1
_ERRORS = (
    OSError,
    UnicodeError,
    httpcore.NetworkError,
    httpcore.ProtocolError,
    httpcore.ProxyError,
    httpcore.TimeoutException,
    httpcore.UnsupportedProtocol,
)

_tls_context = cache(httpcore.default_ssl_context)


class Failure(NamedTuple):
    cause: str
    """It quotes neither the URL nor the receiver's reply."""
    retry_after: float = 0
    is_final: bool = False


class _AddressRefused(OSError):
    pass


def check_addresses(addresses: Iterable[str], settings: WebhookSettings) -> None:
    for address in addresses:
        if problem := address_problem(address, allow_private=settings.private_addresses):
            raise _AddressRefused(f"Its host {problem}.")


class _CheckedBackend(httpcore.AnyIOBackend):
    """Connects to the addresses that it has checked, so a name cannot change in between."""

    def __init__(self, settings: WebhookSettings) -> None:
        self._settings = settings

    async def connect_tcp(
        self, host: str, port: int, *args: Any, **kwargs: Any
    ) -> httpcore.AsyncNetworkStream:
        found = await anyio.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        addresses = [str(address) for *_, (address, _) in found]
        check_addresses(addresses, self._settings)
        for address in addresses[:-1]:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return await super().connect_tcp(address, port, _CONNECT_TIMEOUT)
        return await super().connect_tcp(addresses[-1], port)


class Receiver:
    def __init__(self, url: str, secret: str, settings: WebhookSettings) -> None:
        self._url, self._secret, self._settings = url, secret, settings
        parts = urlsplit(url)
        self._headers = {
            "Host": parts.netloc.rpartition("@")[2],
            "Content-Type": "application/json",
            "User-Agent": "Blackboard",
        }
        if login := _login(url):
            self._headers["Authorization"] = f"Basic {b64encode(b':'.join(login)).decode()}"
        proxy = _proxy_for(url)
        self._pool = httpcore.AsyncConnectionPool(
            ssl_context=_tls_context() if parts.scheme == "https" else None,
            proxy=httpcore.Proxy(proxy, auth=_login(proxy)) if proxy else None,
            network_backend=None if proxy else _CheckedBackend(settings),
        )

    async def aclose(self) -> None:
        await self._pool.aclose()

    async def post(self, message: Message) -> Failure | None:
        headers = self._headers | message.headers(self._secret, int(time.time()))
        failure: Failure | None = Failure(f"No answer within {self._settings.timeout:g} s.")
        try:
            check_addresses([urlsplit(self._url).hostname or ""], self._settings)
            with anyio.move_on_after(self._settings.timeout):
                async with self._pool.stream(
                    "POST", self._url, headers=list(headers.items()), content=message.body
                ) as response:
                    failure = _failure_of(response)
                    await _skip_body(response)
        except _ERRORS as error:
            return Failure(_cause(error))
        return failure


def _login(url: str) -> tuple[bytes, bytes] | None:
    parts = urlsplit(url)
    if parts.username is None:
        return None
    return unquote_to_bytes(parts.username), unquote_to_bytes(parts.password or "")


def _proxy_for(url: str) -> str | None:
    parts = urlsplit(url)
    proxy = urllib.request.getproxies().get(parts.scheme)
    if not proxy or is_loopback(url) or urllib.request.proxy_bypass(parts.hostname or ""):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _failure_of(response: httpcore.Response) -> Failure | None:
    if (status := response.status) // 100 == 2:
        return None
    if status // 100 == 3:
        return Failure(f"HTTP {status}. Redirects are not followed: add the final address.")
    if status == 410:
        return Failure("HTTP 410: the receiver wants no more messages.", is_final=True)
    headers = {name.lower(): value for name, value in response.headers}
    return Failure(f"HTTP {status}.", retry_seconds(headers.get(b"retry-after")) or 0)


async def _skip_body(response: httpcore.Response) -> None:
    """Reads a short body, so that the connection can be used again."""
    size = 0
    with anyio.move_on_after(_REPLY_BODY_TIMEOUT), suppress(*_ERRORS):
        async for part in response.aiter_stream():
            if (size := size + len(part)) > _MAX_REPLY_BYTES:
                break


def _cause(error: Exception) -> str:
    origin = error.args[0] if error.args and isinstance(error.args[0], Exception) else error
    match origin:
        case _AddressRefused():
            return str(origin)
        case socket.gaierror() | UnicodeError():
            return "Its host's name was not found."
        case ssl.SSLCertVerificationError():
            return f"Its certificate was refused: {origin.verify_message.rstrip('.')}."
        case ssl.SSLError():
            return "The TLS handshake failed."
    if isinstance(error, httpcore.ProxyError | httpcore.UnsupportedProtocol):
        return "The proxy did not pass it on."
    if isinstance(error, httpcore.ConnectError):
        return "Could not connect."
    return "The connection ended without an HTTP answer."
