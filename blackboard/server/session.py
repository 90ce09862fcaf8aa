"""One websocket connection: authentication, then JSON-RPC until it closes."""

import asyncio
import math
from collections.abc import Awaitable, Coroutine
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any, NamedTuple, TypeGuard

import anyio
from anyio.abc import TaskGroup

from blackboard.model import wire
from blackboard.model.errors import BlackboardError, InvalidInput, Unauthorized, Unavailable
from blackboard.model.operations.base import Request
from blackboard.model.operations.events import MAX_WINDOW, Acknowledge, Subscribe, Unsubscribe
from blackboard.model.operations.session import Hello, Welcome
from blackboard.model.scopes import background
from blackboard.server import admission, auth, router
from blackboard.server.api import ROUTER
from blackboard.server.context import Call
from blackboard.server.services import Services
from blackboard.server.subscriptions import Subscriptions
from blackboard.server.task_pool import TaskPool
from blackboard.server.websocket import WebSocket, WebSocketEndpoint
from controller.fairness import pause_if_due

VERSION = version("agent-blackboard")

_CLOSE_TRY_LATER = 1013
_MAX_HELLO_BYTES = 16 * 1024
_REQUEST_OVERHEAD_BYTES = 1024
"""Counted towards `queued_bytes` for each request in flight, on top of its text."""
_MAX_CONCURRENT_READS = 32
_NO_REPLY = object()
_SUBSCRIPTION_METHODS = ("subscribe", "acknowledge", "unsubscribe")


class _InFlight(NamedTuple):
    id: Any
    request: Request[Any]
    result: Awaitable[Any]


def websocket_endpoint(services: Services) -> WebSocketEndpoint:
    allows = partial(admission.allows_origin, services)
    return WebSocketEndpoint(wire.PATH, allows, partial(_serve, services))


async def _serve(services: Services, socket: WebSocket) -> None:
    secret = auth.bearer(socket.headers.get("authorization"))
    call = await _authenticate(services, socket, secret)
    if call is None:
        return
    with anyio.CancelScope() as scope, services.revocations.watch(call.caller, scope.cancel):
        async with background() as tasks:
            await _Session(call, socket, tasks).run()
    if scope.cancel_called:
        socket.close(wire.CLOSE_UNAUTHORIZED, auth.revoked_error().message)


async def _authenticate(services: Services, socket: WebSocket, secret: str | None) -> Call | None:
    id = None
    try:
        with anyio.move_on_after(services.limits.authenticate_seconds) as timeout:
            text = await socket.receive()
        if timeout.cancelled_caught:
            raise services.limits.exceeded("authenticate_seconds", "No hello came in time")
        if text is None:
            return None
        id, params = _parse_hello(text)
        hello = Hello.parse(params, services.limits)
        call = await admission.admit(services, hello, hello.token or secret)
    except BlackboardError as error:
        await socket.send(wire.failure(id, error))
        is_late = error.details.get("limit") == "authenticate_seconds"
        is_temporary = is_late or isinstance(error, Unavailable)
        close_code = _CLOSE_TRY_LATER if is_temporary else wire.CLOSE_UNAUTHORIZED
        socket.close(close_code, error.code)
        return None
    welcome = Welcome(
        board=hello.board,
        name=call.rights.name,
        role=call.rights.role,
        version=VERSION,
        limits=services.limits,
        max_window=MAX_WINDOW,
    )
    await socket.send(wire.success(id, welcome.model_dump_json().encode()))
    return call


def _parse_hello(text: bytes) -> tuple[Any, Any]:
    with suppress(ValueError):
        message = wire.decode(text) if len(text) <= _MAX_HELLO_BYTES else None
        if _is_request(message) and message["method"] == "hello":
            return message.get("id"), message.get("params", {})
    raise Unauthorized("The first message must be a JSON-RPC request for `hello`, with a token.")


def _is_request(message: Any) -> TypeGuard[dict[str, Any]]:
    return (
        isinstance(message, dict)
        and message.get("jsonrpc") == "2.0"
        and isinstance(message.get("method"), str)
        and (type(id := message.get("id")) in (int, str, type(None)) or _is_finite(id))
    )


def _is_finite(id: Any) -> bool:
    return isinstance(id, float) and math.isfinite(id)


class _Session:
    def __init__(self, call: Call, socket: WebSocket, tasks: TaskGroup) -> None:
        self._call = call
        self._socket = socket
        self._pool = TaskPool(tasks)
        self._subscriptions = Subscriptions(call, tasks, socket.send)
        self._queued_bytes = 0
        self._freed = asyncio.Event()
        self._reads = anyio.Semaphore(_MAX_CONCURRENT_READS, fast_acquire=True)

    async def run(self) -> None:
        while (text := await self._socket.receive()) is not None:
            await self._accept(text)
            while self._queued_bytes >= self._call.limits.queued_bytes:
                self._freed.clear()
                await self._freed.wait()

    async def _accept(self, text: bytes) -> None:
        try:
            content = wire.decode(text)
        except ValueError as error:
            invalid = InvalidInput(f"The message is not JSON: {error}.")
            return await self._socket.send(wire.failure(None, invalid, wire.PARSE_ERROR))
        is_batch = isinstance(content, list) and len(content) > 0
        if is_batch and len(content) > self._call.limits.list_items:
            invalid = self._call.limits.exceeded("list_items", "The batch has too many requests")
            return await self._socket.send(wire.failure(None, invalid, wire.INVALID_REQUEST))
        parts: list[_InFlight | bytes] = []
        for message in content if is_batch else [content]:
            await pause_if_due()
            if not _is_request(message):
                invalid = InvalidInput('A request is an object with "jsonrpc": "2.0" and a method.')
                parts.append(wire.failure(None, invalid, wire.INVALID_REQUEST))
                continue
            id, method = message.get("id", _NO_REPLY), message["method"]
            params = message.get("params", {})
            try:
                if method in _SUBSCRIPTION_METHODS:
                    # Awaited here, so that a subscription exists before the next request is read.
                    parts.append(await self._handle_subscription(id, method, params))
                else:
                    parts.append(_InFlight(id, *await ROUTER.begin(self._call, method, params)))
            except Exception as error:
                parts.append(self._encode_error(id, error, method))
        if not any(isinstance(part, _InFlight) for part in parts):
            return await self._reply(parts, is_batch)
        cost = len(text) + _REQUEST_OVERHEAD_BYTES * len(parts)
        self._queued_bytes += cost
        self._pool.start(partial(self._process, parts, is_batch, cost))
        return None

    async def _handle_subscription(self, id: Any, method: str, params: Any) -> bytes:
        limits = self._call.limits
        if method == "subscribe":
            request = Subscribe.parse(params, limits)
            return _encode_result(id, request, await self._subscriptions.subscribe(request))
        if method == "acknowledge":
            self._subscriptions.acknowledge(Acknowledge.parse(params, limits))
        else:
            self._subscriptions.unsubscribe(Unsubscribe.parse(params, limits).subscription)
        return b"" if id is _NO_REPLY else wire.success(id, b"null")

    async def _process(self, parts: list[_InFlight | bytes], is_batch: bool, cost: int) -> None:
        in_flight = [part for part in parts if isinstance(part, _InFlight)]
        try:
            if any(_is_quick_read(part.request) for part in in_flight):
                # A read's reply can be far larger than its request, so few run at a time.
                async with self._reads:
                    await self._reply(parts, is_batch)
            else:
                await self._reply(parts, is_batch)
        finally:
            self._queued_bytes -= cost
            self._freed.set()
            for part in in_flight:
                _cancel(part.result)

    async def _reply(self, parts: list[_InFlight | bytes], is_batch: bool) -> None:
        """Sends the replies. A batch's requests are finished in their order."""
        replies, size = [], 0
        for part in parts:
            if isinstance(part, _InFlight):
                part = await self._finish(part, size)
            if part:
                replies.append(part)
                size += len(part)
        if replies:
            await self._socket.send(wire.batch(replies) if is_batch else replies[0])

    async def _finish(self, in_flight: _InFlight, reply_bytes: int) -> bytes:
        limits = self._call.limits
        try:
            if reply_bytes > limits.message_bytes and not in_flight.request.operation.is_write:
                raise limits.exceeded("message_bytes", "The batch's replies are too large")
            return _encode_result(in_flight.id, in_flight.request, await in_flight.result)
        except Exception as error:
            return self._encode_error(in_flight.id, error, in_flight.request.operation.name)

    def _encode_error(self, id: Any, error: Exception, method: str) -> bytes:
        client_error = router.as_client_error(error, method, self._call.services.metrics)
        return b"" if id is _NO_REPLY else wire.failure(id, client_error)


def _encode_result(id: Any, request: Request[Any], result: Any) -> bytes:
    return b"" if id is _NO_REPLY else wire.success(id, router.encode_result(request, result))


def _is_quick_read(request: Request[Any]) -> bool:
    return not (request.operation.is_write or request.operation.waits)


def _cancel(result: Awaitable[Any]) -> None:
    if isinstance(result, asyncio.Future):
        result.cancel()
    elif isinstance(result, Coroutine):
        result.close()
