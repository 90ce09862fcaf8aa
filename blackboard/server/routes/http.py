"""Every operation as a POST, events as a stream, and the OpenAPI description of both."""

import json
import math
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable
from contextlib import aclosing
from functools import cache
from typing import Any, cast

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from blackboard.model import wire
from blackboard.model.errors import BlackboardError, InvalidInput, Unauthorized, Unavailable
from blackboard.model.limits import Limits
from blackboard.model.operations.base import Write
from blackboard.model.operations.events import EventQuery
from blackboard.model.scopes import background
from blackboard.server import auth, router
from blackboard.server.admission import admit_request
from blackboard.server.api import OPERATIONS, ROUTER
from blackboard.server.context import Call
from blackboard.server.event_fanout import EventReader, LoggedEvent, LogPosition, position_after
from blackboard.server.reference.openapi import openapi
from blackboard.server.services import Services

_JSON = "application/json"
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_KEEP_ALIVE_INTERVAL = 15


# `handle` gets every method, so that its 405 can say which ones the operation allows.
METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "QUERY"]


async def handle(services: Services, request: Request) -> Response:
    board, name = request.path_params["board"], request.path_params["operation"]
    allowed = ["GET", "POST"] if name == "events" else ["POST"]
    if request.method not in allowed:
        return Response(status_code=405, headers={"Allow": ", ".join(allowed)})
    try:
        call = await admit_request(services, request.headers, board)
        if request.method == "GET":
            return await _stream_events(call, request)
        return await _call_operation(call, request, name)
    except ClientDisconnect:
        return Response(status_code=499)
    except Exception as error:
        return _error_response(router.as_client_error(error, name, services.metrics))


async def describe(request: Request) -> Response:
    return Response(_openapi_json(), media_type=_JSON)


@cache
def _openapi_json() -> bytes:
    return json.dumps(openapi()).encode()


def _error_response(error: BlackboardError) -> Response:
    headers = dict(_HEADERS)
    if isinstance(error, Unauthorized):
        headers["WWW-Authenticate"] = "Bearer"
    if isinstance(wait := error.details.get("retry_after"), int | float):
        headers["Retry-After"] = str(math.ceil(wait))
    return Response(_error_body(error), error.status, headers, _JSON)


def _error_body(error: BlackboardError) -> str:
    return json.dumps({"error": wire.encode_error(error)})


async def _read_params(limits: Limits, request: Request) -> Any:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.message_bytes:
            raise limits.exceeded("message_bytes", "The request is too large")
    try:
        return wire.decode(bytes(body)) if body else {}
    except ValueError as error:
        raise InvalidInput(f"The body is not JSON: {error}.") from None


async def _call_operation(call: Call, request: Request, name: str) -> Response:
    params, operation = await _read_params(call.limits, request), OPERATIONS.get(name)
    key = request.headers.get("idempotency-key")
    if key and isinstance(params, dict) and operation and issubclass(operation.request, Write):
        params.setdefault("idempotency_key", key)
    parsed, pending = await ROUTER.begin(call, name, params)
    if parsed.operation.waits:
        pending = _wait_while_connected(call, request, pending)
    return Response(router.encode_result(parsed, await pending), 200, _HEADERS, _JSON)


async def _wait_while_connected(call: Call, request: Request, pending: Awaitable[Any]) -> Any:
    """Waits for a result, unless the caller disconnects or its token is revoked."""
    scope = anyio.CancelScope()

    async def cancel_on_disconnect() -> None:
        await request.receive()
        scope.cancel()

    async with background() as tasks:
        tasks.start_soon(cancel_on_disconnect)
        with scope, call.services.revocations.watch(call.caller, scope.cancel):
            return await pending
    raise auth.revoked_error()


async def _stream_events(call: Call, request: Request) -> Response:
    params: dict[str, Any] = dict(request.query_params)
    params["types"] = request.query_params.getlist("types")
    if resumed := request.headers.get("last-event-id"):
        params["after"] = resumed
    query = EventQuery.parse(params, call.limits)
    position = await position_after(call.board, query.after)
    return _EventStream(
        _server_sent_events(call, query, position),
        media_type="text/event-stream",
        headers={**_HEADERS, "X-Accel-Buffering": "no"},
    )


class _EventStream(StreamingResponse):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Starlette leaves the generator to the garbage collector, but it holds a log reader.
        async with aclosing(cast(AsyncGenerator[bytes, None], self.body_iterator)):
            await super().__call__(scope, receive, send)


async def _server_sent_events(
    call: Call, query: EventQuery, position: LogPosition
) -> AsyncIterator[bytes]:
    fanout, is_revoked, scope = call.services.event_fanout, False, anyio.CancelScope()

    def on_revoked() -> None:
        nonlocal is_revoked
        is_revoked = True
        scope.cancel()

    with (
        fanout.reader(call.board, position, query.filter(), call.rights) as reader,
        call.services.revocations.watch(call.caller, on_revoked),
    ):
        try:
            yield b"id: %b\n\n" % position.cursor.encode()
            while not is_revoked:
                items = None
                with anyio.move_on_after(_KEEP_ALIVE_INTERVAL) as scope:
                    items = await _next_events(reader)
                # An id alone moves a client's Last-Event-ID past the filtered-out events.
                yield (
                    b"".join(
                        b"id: %b\ndata: %b\n\n" % (item.event.cursor.encode(), item.json)
                        for item in items or ()
                    )
                    or b"id: %b\n\n" % reader.position.cursor.encode()
                )
            raise auth.revoked_error()
        except Exception as error:
            client_error = router.as_client_error(error, "events", call.services.metrics)
            yield b"event: error\ndata: %b\n\n" % _error_body(client_error).encode()


async def _next_events(reader: EventReader) -> list[LoggedEvent]:
    while True:
        try:
            if items := await reader.next():
                return items
        except Unavailable:
            await anyio.sleep(0.2)
