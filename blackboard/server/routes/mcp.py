"""MCP over streamable HTTP, at `/mcp` and `/mcp/BOARD`. Its packages load on first use."""

import importlib
import json
from functools import partial
from typing import Any

import anyio
import anyio.to_thread
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from blackboard.model import wire
from blackboard.model.errors import BlackboardError, SetupError, Unauthorized
from blackboard.server.admission import admit_request
from blackboard.server.services import Services

_NAME_FOR_ADMIN = "mcp"
_CONNECT_ARGUMENTS = "blackboard.connect"


class McpEndpoint:
    def __init__(self, services: Services, loopback_url: str | None) -> None:
        self._services = services
        self._loopback_url = loopback_url
        self._loading = anyio.Lock()
        self._transport: Any = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app: ASGIApp
        try:
            arguments = await self._connect_arguments(Request(scope))
            if scope["method"] == "POST":
                app = await self._load_transport()
                scope[_CONNECT_ARGUMENTS] = arguments
            else:
                # There are no sessions, and no stream that could outlive a revoked token.
                app = Response(status_code=405, headers={"Allow": "POST"})
        except BlackboardError as error:
            app = _error_response(error)
        await app(scope, receive, send)

    async def _connect_arguments(self, request: Request) -> dict[str, Any]:
        """Authenticates the caller. Returns the arguments for the tools to connect as it."""
        board = request.path_params.get("board") or "default"
        caller = (await admit_request(self._services, request.headers, board)).caller
        # The socket's own address, never the Host header, which the caller chooses.
        host, port = request.scope["server"]
        own_url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        return {
            "board": board,
            # A model never gets an admin's rights.
            "name": _NAME_FOR_ADMIN if caller.rights.role == "admin" else caller.rights.name,
            "url": self._loopback_url or own_url,
            "token": caller.secret,
        }

    async def _load_transport(self) -> ASGIApp:
        async with self._loading:
            if self._transport is None:
                # The import takes about a second, which other connections must not wait for.
                await anyio.to_thread.run_sync(
                    importlib.import_module, "blackboard.integrations.mcp"
                )
                from blackboard import connect
                from blackboard.integrations.mcp import http_transport

                transport = http_transport(
                    lambda request: partial(connect, **request.scope[_CONNECT_ARGUMENTS]),
                    self._services.limits.message_bytes,
                )
                self._services.jobs.start(_keep_running, transport, running := anyio.Event())
                await running.wait()
                self._transport = transport
        handle: ASGIApp = self._transport.handle_request
        return handle


async def _keep_running(transport: Any, running: anyio.Event) -> None:
    async with transport.run():
        running.set()
        await anyio.sleep_forever()


def _error_response(error: BlackboardError) -> Response:
    body = json.dumps({"jsonrpc": "2.0", "id": None, "error": wire.encode_error(error)})
    headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, Unauthorized) else None
    status = 501 if isinstance(error, SetupError) else error.status
    return Response(body, status, headers, "application/json")
