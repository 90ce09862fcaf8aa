"""The web server: a listening socket, and uvicorn on it."""

import os
import socket
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import anyio
import uvicorn
from starlette.applications import Starlette
from starlette.routing import BaseRoute

from blackboard.model.errors import SetupError
from blackboard.model.limits import Limits
from blackboard.model.scopes import background
from blackboard.server.websocket import WebSocket, WebSocketEndpoint

KEEP_ALIVE_SECONDS = 620
"""Longer than load balancers keep an idle connection (60 to 600 s): closing first causes 502s."""


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leaves signals to the daemon, which has more to stop than the web server."""
        yield


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        return socket.create_server((host, port), family=family, backlog=4096)
    except (OSError, OverflowError) as error:
        cause = os.strerror(error.errno) if type(error) is OSError and error.errno else error
        raise SetupError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another with --host or --port."
        ) from None


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


@asynccontextmanager
async def serving(
    routes: Sequence[BaseRoute],
    endpoint: WebSocketEndpoint | None,
    listener: socket.socket,
    limits: Limits,
    certificate: Path | None = None,
    key: Path | None = None,
) -> AsyncIterator[Collection[object]]:
    """Serves for the duration of the block. Yields a live view of the open connections."""
    websockets: Any = endpoint and partial(WebSocket, endpoint, limits.message_bytes)
    server = _Server(
        uvicorn.Config(
            Starlette(routes=routes),
            ws=websockets if endpoint else "none",
            ssl_certfile=certificate,
            ssl_keyfile=key,
            lifespan="off",
            log_config=None,
            log_level="warning",
            access_log=False,
            server_header=False,
            backlog=4096,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=2,
        )
    )
    stopped = anyio.Event()

    async def serve() -> None:
        try:
            await server.serve([listener])
        finally:
            stopped.set()

    async with background() as tasks:
        tasks.start_soon(serve)
        try:
            yield server.server_state.connections
        finally:
            server.should_exit = True
            with anyio.move_on_after(5, shield=True):
                await stopped.wait()
