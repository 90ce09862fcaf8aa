"""Every operation as a POST, events as a stream, and the OpenAPI description of both."""

import json
import math
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from functools import cache, partial
from typing import Any, cast

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import BaseRoute, Route
from starlette.types import Receive, Scope, Send

from blackboard.model import wire
from blackboard.model.errors import BlackboardError, InvalidInput, Unauthorized, Unavailable
from blackboard.model.operations.base import Write
from blackboard.model.operations.events import EventQuery
from blackboard.model.scopes import background
from blackboard.server import auth, router
from blackboard.server.admission import admit_request
from blackboard.server.api import OPERATIONS, ROUTER
from blackboard.server.context import Call
from blackboard.server.event_fanout import (
    EventFanout,
    EventReader,
    Item,
    LogPosition,
    position_after,
)
from blackboard.server.reference.openapi import openapi
from blackboard.server.services import Services

_JSON = "application/json"
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_KEEP_ALIVE_SECONDS = 15


def routes(services: Services) -> list[BaseRoute]:
    async def dispatch(request: Request) -> Response:
        name = request.path_params["operation"]
        if request.method == "POST":
            return await _answered(name, partial(_perform, services, request, name))
        if (request.method, name) == ("GET", "events"):
            return await _answered(name, partial(_stream, services, request))
        allowed = "GET, POST" if name == "events" else "POST"
        return Response(status_code=405, headers={"Allow": allowed})

    async def description(request: Request) -> Response:
        return Response(_openapi(), media_type=_JSON)

    every_method = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "QUERY"]
    return [
        Route("/v1/openapi.json", description),
        # A board's name may hold a slash.
        Route("/v1/boards/{board:path}/{operation}", dispatch, methods=every_method),
    ]


@cache
def _openapi() -> bytes:
    return json.dumps(openapi()).encode()


async def _answered(name: str, work: Callable[[], Awaitable[Response]]) -> Response:
    try:
        return await work()
    except ClientDisconnect:
        return Response(status_code=499)
    except Exception as error:
        refusal = router.as_client_error(error, name)
    headers = dict(_HEADERS)
    if isinstance(refusal, Unauthorized):
        headers["WWW-Authenticate"] = "Bearer"
    if isinstance(wait := refusal.details.get("retry_after"), int | float):
        headers["Retry-After"] = str(math.ceil(wait))
    return Response(_error_body(refusal), refusal.status, headers, _JSON)


def _error_body(error: BlackboardError) -> str:
    return json.dumps({"error": wire.encode_error(error)})


async def _signed_in(services: Services, request: Request) -> Call:
    return await admit_request(services, request.headers, request.path_params["board"])


async def _params(services: Services, request: Request) -> Any:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > services.limits.message_bytes:
            raise services.limits.exceeded("message_bytes", "The request is too large")
    try:
        return wire.decode(bytes(body)) if body else {}
    except ValueError as error:
        raise InvalidInput(f"The body is not JSON: {error}.") from None


async def _perform(services: Services, request: Request, name: str) -> Response:
    call = await _signed_in(services, request)
    params, known = await _params(services, request), OPERATIONS.get(name)
    key = request.headers.get("idempotency-key")
    if key and isinstance(params, dict) and known and issubclass(known.request, Write):
        params.setdefault("idempotency_key", key)
    checked, pending = ROUTER.begin(call, name, params)
    result = await (_while_wanted(call, request, pending) if checked.operation.waits else pending)
    return Response(checked.operation.result.dump_json(result), 200, _HEADERS, _JSON)


async def _while_wanted(call: Call, request: Request, pending: Awaitable[Any]) -> Any:
    """Waits for a result, but not for a caller who has gone or whose token was revoked."""
    waiting = anyio.CancelScope()

    async def hear_hang_up() -> None:
        await request.receive()
        waiting.cancel()

    async with background() as tasks:
        tasks.start_soon(hear_hang_up)
        with waiting, call.services.revocations.watch(call.caller, waiting.cancel):
            return await pending
    raise auth.revoked()


async def _stream(services: Services, request: Request) -> Response:
    call = await _signed_in(services, request)
    given: dict[str, Any] = {**request.query_params, "types": request.query_params.getlist("types")}
    if resumed := request.headers.get("last-event-id"):
        given["after"] = resumed
    query = EventQuery.parse(given, services.limits)
    place = await position_after(call.board, query.after)
    return _EventStream(
        _events(call, query, place),
        media_type="text/event-stream",
        headers={**_HEADERS, "X-Accel-Buffering": "no"},
    )


class _EventStream(StreamingResponse):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Starlette leaves the generator to the collector, and it holds a place in the feed.
        async with aclosing(cast(AsyncGenerator[bytes, None], self.body_iterator)):
            await super().__call__(scope, receive, send)


async def _events(call: Call, query: EventQuery, place: LogPosition) -> AsyncIterator[bytes]:
    feed, is_revoked, waiting = call.services.service(EventFanout), False, anyio.CancelScope()

    def on_revoked() -> None:
        nonlocal is_revoked
        is_revoked = True
        waiting.cancel()

    with (
        feed.reader(call.board, place, query.filter(), call.rights) as reader,
        call.services.revocations.watch(call.caller, on_revoked),
    ):
        try:
            yield b"id: %b\n\n" % place.cursor.encode()
            while not is_revoked:
                items = None
                with anyio.move_on_after(_KEEP_ALIVE_SECONDS) as waiting:
                    items = await _next_wanted(reader)
                # An id alone moves a client's Last-Event-ID past what the filter dropped.
                yield (
                    b"".join(
                        b"id: %b\ndata: %b\n\n" % (item.event.cursor.encode(), item.json)
                        for item in items or ()
                    )
                    or b"id: %b\n\n" % reader.place.cursor.encode()
                )
            raise auth.revoked()
        except Exception as error:
            yield (
                b"event: error\ndata: %b\n\n"
                % _error_body(router.as_client_error(error, "events")).encode()
            )


async def _next_wanted(reader: EventReader) -> list[Item]:
    while True:
        try:
            if items := await reader.next():
                return items
        except Unavailable:
            await anyio.sleep(0.2)
