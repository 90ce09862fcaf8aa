"""One websocket: signing in, then JSON-RPC until it closes."""

import asyncio
import math
from collections.abc import Awaitable, Coroutine
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any, NamedTuple, TypeGuard

import anyio
from anyio.abc import TaskGroup
from starlette.websockets import WebSocket, WebSocketDisconnect

from blackboard.model import wire
from blackboard.model.errors import BlackboardError, InvalidInput, Unauthorized, Unavailable
from blackboard.model.operations.base import Request, Write
from blackboard.model.operations.events import Acknowledge, Subscribe, Unsubscribe
from blackboard.model.operations.session import Hello, Welcome
from blackboard.model.scopes import background
from blackboard.server import admission, auth, router
from blackboard.server.api import ROUTER
from blackboard.server.context import Call
from blackboard.server.crew import Crew
from blackboard.server.services import Services
from blackboard.server.subscriptions import Subscriptions

VERSION = version("agent-blackboard")

_TRY_LATER = 1013
_HELLO_BYTES = 16 * 1024
_LEAST_COST = 1024
"""What a request in hand is counted as, however short its text."""
_READS_AT_ONCE = 32
_NO_REPLY = object()
_SUBSCRIBING = ("subscribe", "acknowledge", "unsubscribe")


class _Begun(NamedTuple):
    id: Any
    request: Request[Any]
    result: Awaitable[Any]


class _Socket:
    def __init__(self, websocket: WebSocket) -> None:
        self._websocket = websocket

    async def receive(self) -> str | bytes | None:
        """The next message, or None once the peer has gone."""
        message = await self._websocket.receive()
        if message["type"] != "websocket.receive":
            return None
        text: str | bytes = message.get("text") or message.get("bytes") or ""
        return text

    async def send(self, message: bytes) -> None:
        # Once the peer has gone, `receive` says so and ends the session.
        with suppress(WebSocketDisconnect, RuntimeError):
            await self._websocket.send({"type": "websocket.send", "text": message.decode()})

    async def close(self, code: int, reason: str) -> None:
        with anyio.move_on_after(1), suppress(WebSocketDisconnect, RuntimeError):
            await self._websocket.close(code, reason)


async def converse(services: Services, websocket: WebSocket) -> None:
    if not admission.allows_origin(services, websocket.headers):
        await websocket.close()
        return
    await websocket.accept()
    socket = _Socket(websocket)
    call = await _sign_in(services, socket, auth.bearer(websocket.headers.get("authorization")))
    if call is None:
        return
    with anyio.CancelScope() as allowed, services.revocations.watch(call.caller, allowed.cancel):
        async with background() as tasks:
            await _Session(call, socket, tasks).run()
    if allowed.cancel_called:
        await socket.close(wire.CLOSE_UNAUTHORIZED, auth.revoked().message)


async def _sign_in(services: Services, socket: _Socket, secret: str | None) -> Call | None:
    id = None
    try:
        with anyio.move_on_after(services.limits.authenticate_seconds) as waiting:
            text = await socket.receive()
        if waiting.cancelled_caught:
            raise services.limits.exceeded("authenticate_seconds", "No hello came in time")
        if text is None:
            return None
        id, params = _first_message(text)
        hello = Hello.parse(params, services.limits)
        call = await admission.admit(services, hello, hello.token or secret)
    except BlackboardError as error:
        await socket.send(wire.failure(id, error))
        is_late = error.details.get("limit") == "authenticate_seconds"
        passing = is_late or isinstance(error, Unavailable)
        await socket.close(_TRY_LATER if passing else wire.CLOSE_UNAUTHORIZED, error.code)
        return None
    welcome = Welcome(
        board=hello.board,
        name=call.rights.name,
        role=call.rights.role,
        version=VERSION,
        limits=services.limits,
    )
    await socket.send(wire.success(id, welcome.model_dump_json().encode()))
    return call


def _first_message(text: str | bytes) -> tuple[Any, Any]:
    with suppress(ValueError):
        message = wire.decode(text) if len(text) <= _HELLO_BYTES else None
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
    def __init__(self, call: Call, socket: _Socket, tasks: TaskGroup) -> None:
        self._call = call
        self._socket = socket
        self._crew = Crew(tasks)
        self._subscriptions = Subscriptions(call, tasks, socket.send)
        self._in_hand = 0
        self._freed = asyncio.Event()
        self._reads = anyio.Semaphore(_READS_AT_ONCE, fast_acquire=True)

    async def run(self) -> None:
        while (text := await self._socket.receive()) is not None:
            await self._accept(text)
            while self._in_hand >= self._call.limits.queued_bytes:
                self._freed.clear()
                await self._freed.wait()

    async def _accept(self, text: str | bytes) -> None:
        try:
            content = wire.decode(text)
        except ValueError as error:
            refusal = InvalidInput(f"The message is not JSON: {error}.")
            return await self._socket.send(wire.failure(None, refusal, wire.PARSE_ERROR))
        is_batch = isinstance(content, list) and len(content) > 0
        if is_batch and len(content) > self._call.limits.list_items:
            refusal = self._call.limits.exceeded("list_items", "The batch has too many requests")
            return await self._socket.send(wire.failure(None, refusal, wire.INVALID_REQUEST))
        parts: list[_Begun | bytes] = []
        for message in content if is_batch else [content]:
            if not _is_request(message):
                refusal = InvalidInput('A request is an object with "jsonrpc": "2.0" and a method.')
                parts.append(wire.failure(None, refusal, wire.INVALID_REQUEST))
                continue
            id, method = message.get("id", _NO_REPLY), message["method"]
            try:
                if method in _SUBSCRIBING:
                    # In line, so that a subscription is in place before the next request is read.
                    parts.append(await self._subscribing(id, method, message.get("params", {})))
                else:
                    begun = ROUTER.begin(self._call, method, message.get("params", {}))
                    parts.append(_Begun(id, *begun))
            except Exception as error:
                parts.append(_failure(id, error, method))
        if not any(isinstance(part, _Begun) for part in parts):
            return await self._reply(parts, is_batch)
        cost = len(text) + _LEAST_COST * len(parts)
        self._in_hand += cost
        self._crew.start(partial(self._answer, parts, is_batch, cost))
        return None

    async def _subscribing(self, id: Any, method: str, params: Any) -> bytes:
        limits = self._call.limits
        if method == "subscribe":
            request = Subscribe.parse(params, limits)
            return _success(id, request, await self._subscriptions.subscribe(request))
        if method == "acknowledge":
            self._subscriptions.acknowledge(Acknowledge.parse(params, limits).subscription)
        else:
            self._subscriptions.unsubscribe(Unsubscribe.parse(params, limits).subscription)
        return b"" if id is _NO_REPLY else wire.success(id, b"null")

    async def _answer(self, parts: list[_Begun | bytes], is_batch: bool, cost: int) -> None:
        begun = [part for part in parts if isinstance(part, _Begun)]
        try:
            if any(
                not isinstance(b.request, Write) and not b.request.operation.waits for b in begun
            ):
                # A read's reply can be far larger than its request. Few are in hand at a time.
                async with self._reads:
                    await self._reply(parts, is_batch)
            else:
                await self._reply(parts, is_batch)
        finally:
            self._in_hand -= cost
            self._freed.set()
            for part in begun:
                _abandon(part.result)

    async def _reply(self, parts: list[_Begun | bytes], is_batch: bool) -> None:
        """Sends the replies. A batch's requests are finished in their order."""
        replies, size = [], 0
        for part in parts:
            if isinstance(part, _Begun):
                part = await self._finish(part, size)
            if part:
                replies.append(part)
                size += len(part)
        if replies:
            await self._socket.send(wire.batch(replies) if is_batch else replies[0])

    async def _finish(self, begun: _Begun, replied: int) -> bytes:
        limits = self._call.limits
        try:
            if replied > limits.message_bytes and not isinstance(begun.request, Write):
                raise limits.exceeded("message_bytes", "The batch's replies are too large")
            return _success(begun.id, begun.request, await begun.result)
        except Exception as error:
            return _failure(begun.id, error, begun.request.operation.name)


def _success(id: Any, request: Request[Any], result: Any) -> bytes:
    return b"" if id is _NO_REPLY else wire.success(id, request.operation.result.dump_json(result))


def _failure(id: Any, error: Exception, method: str) -> bytes:
    refusal = router.as_client_error(error, method)
    return b"" if id is _NO_REPLY else wire.failure(id, refusal)


def _abandon(result: Awaitable[Any]) -> None:
    if isinstance(result, asyncio.Future):
        result.cancel()
    elif isinstance(result, Coroutine):
        result.close()
