"""MCP over streamable HTTP, at `/mcp` and `/mcp/BOARD`. Its packages load on first use."""

import importlib
import json
from functools import partial
from typing import Any

import anyio
import anyio.to_thread
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from blackboard.model import wire
from blackboard.model.errors import BlackboardError, SetupError, Unauthorized
from blackboard.server.admission import admit_request
from blackboard.server.services import Services

_UNNAMED_ADMIN = "mcp"
_CONNECT = "blackboard.connect"


def routes(services: Services) -> list[BaseRoute]:
    endpoint = _Endpoint(services)
    return [Route("/mcp", endpoint), Route("/mcp/{board:path}", endpoint)]


class _Endpoint:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._loading = anyio.Lock()
        self._transport: Any = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: ASGIApp
        try:
            arguments = await self._signed_in(Request(scope))
            if scope["method"] == "POST":
                answer = await self._loaded()
                scope[_CONNECT] = arguments
            else:
                # There are no sessions, and no stream that could outlive a revoked token.
                answer = Response(status_code=405, headers={"Allow": "POST"})
        except BlackboardError as error:
            answer = _refusal(error)
        await answer(scope, receive, send)

    async def _signed_in(self, request: Request) -> dict[str, Any]:
        """The arguments with which the tools connect back to this gateway, as the caller."""
        board = request.path_params.get("board") or "default"
        caller = (await admit_request(self._services, request.headers, board)).caller
        # The socket's own address, never the Host header, which the caller chooses.
        host, port = request.scope["server"]
        own_url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        return {
            "board": board,
            # A model never gets an admin's rights.
            "name": _UNNAMED_ADMIN if caller.rights.role == "admin" else caller.rights.name,
            "url": self._services.inner_url or own_url,
            "token": caller.secret,
        }

    async def _loaded(self) -> ASGIApp:
        async with self._loading:
            if self._transport is None:
                # The import takes about a second, which other connections must not wait for.
                await anyio.to_thread.run_sync(
                    importlib.import_module, "blackboard.integrations.mcp"
                )
                from blackboard import connect
                from blackboard.integrations.mcp import http_transport

                transport = http_transport(
                    lambda request: partial(connect, **request.scope[_CONNECT]),
                    self._services.limits.message_bytes,
                )
                self._services.start(_keep_running, transport, running := anyio.Event())
                await running.wait()
                self._transport = transport
        handle: ASGIApp = self._transport.handle_request
        return handle


async def _keep_running(transport: Any, running: anyio.Event) -> None:
    async with transport.run():
        running.set()
        await anyio.sleep_forever()


def _refusal(error: BlackboardError) -> Response:
    body = json.dumps({"jsonrpc": "2.0", "id": None, "error": wire.encode_error(error)})
    headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, Unauthorized) else None
    status = 501 if isinstance(error, SetupError) else error.status
    return Response(body, status, headers, "application/json")
