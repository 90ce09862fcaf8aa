"""The gateway's end of a websocket: websockets' sans-I/O protocol, on the socket that uvicorn has.

uvicorn's own is not used. It passes each message through ASGI's layers, and stops and restarts
reading for it. That more than doubles the cost of a delivery in `benchmarks.subscribers`.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Any, NamedTuple, cast

from starlette.datastructures import Headers
from uvicorn.server import ServerState
from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Request
from websockets.protocol import State
from websockets.server import ServerProtocol

logger = logging.getLogger("blackboard.gateway")

_PING_INTERVAL = 20
"""Keeps proxies from closing it. No answer is needed: an agent may be blocking its event loop."""
_CLOSE_TIMEOUT = 10
_DATA = Opcode.TEXT, Opcode.BINARY, Opcode.CONT


class WebSocketEndpoint(NamedTuple):
    path: str
    allows: Callable[[Headers], bool]
    serve: Callable[["WebSocket"], Awaitable[None]]


class WebSocket(asyncio.Protocol):
    """uvicorn makes one for each request to upgrade, and hands the connection over."""

    headers: Headers
    _transport: asyncio.Transport

    def __init__(
        self, endpoint: WebSocketEndpoint, max_bytes: int, server_state: ServerState, **_: Any
    ) -> None:
        self._endpoint = endpoint
        self._connections: set[Any] = server_state.connections
        self._tasks = server_state.tasks
        self._loop = asyncio.get_running_loop()
        self._protocol = ServerProtocol(max_size=max_bytes, logger=logging.getLogger("uvicorn"))
        self._fragments: list[bytes] = []
        self._messages: deque[bytes] = deque()
        self._receiver: asyncio.Future[None] | None = None
        self._writable = asyncio.Event()
        self._writable.set()
        self._timer: asyncio.TimerHandle | None = None

    async def receive(self) -> bytes | None:
        """Returns the next message, or None once the connection has ended."""
        while not self._messages:
            if self._transport.is_closing():
                return None
            self._transport.resume_reading()
            self._receiver = self._loop.create_future()
            await self._receiver
        return self._messages.popleft()

    async def send(self, text: bytes) -> None:
        """Waits while the peer is not reading. If it has gone, `receive` tells."""
        while not self._writable.is_set():
            await self._writable.wait()
        if self._protocol.state is State.OPEN:
            self._protocol.send_text(text)
            self._flush()

    def close(self, code: int = CloseCode.NORMAL_CLOSURE, reason: str = "") -> None:
        """Reads on until the peer closes too, or else it might lose what it was sent last."""
        if self._protocol.state is State.OPEN and not self._transport.is_closing():
            self._transport.resume_reading()
            self._protocol.send_close(code, reason)
            self._flush()
            self._set_timer(_CLOSE_TIMEOUT, self._transport.abort)

    def shutdown(self) -> None:
        """uvicorn calls it when the server stops."""
        self.close(CloseCode.SERVICE_RESTART)
        self._transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._connections.add(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._connections.discard(self)
        self._protocol.receive_eof()
        self._writable.set()
        self._wake_receiver()
        if self._timer is not None:
            self._timer.cancel()

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    def data_received(self, data: bytes) -> None:
        protocol, is_behind = self._protocol, bool(self._messages)
        is_wanted = protocol.state is not State.CLOSING
        protocol.receive_data(data)
        for event in protocol.events_received():
            if isinstance(event, Request):
                self._handshake(event)
            elif isinstance(event, Frame) and event.opcode in _DATA and is_wanted:
                self._fragments.append(bytes(event.data))
                if event.fin:
                    self._messages.append(b"".join(self._fragments))
                    self._fragments.clear()
        if protocol.state is State.OPEN and not self._writable.is_set():
            protocol.data_to_send()  # Pongs for a peer that does not read would pile up.
        self._flush()
        if self._messages:
            self._wake_receiver()
        if is_behind and is_wanted and not self._transport.is_closing():
            self._transport.pause_reading()

    def _handshake(self, request: Request) -> None:
        pairs = request.headers.raw_items()
        self.headers = Headers(raw=[(_encode(name.lower()), _encode(text)) for name, text in pairs])
        if request.path.partition("?")[0] != self._endpoint.path:
            hint = f"The websocket is at {self._endpoint.path}.\n"
            response = self._protocol.reject(HTTPStatus.NOT_FOUND, hint)
        elif not self._endpoint.allows(self.headers):
            response = self._protocol.reject(HTTPStatus.FORBIDDEN, "")
        else:
            response = self._protocol.accept(request)
        self._protocol.send_response(response)
        if self._protocol.state is State.OPEN:
            self._set_timer(_PING_INTERVAL, self._ping)
            self._tasks.add(task := self._loop.create_task(self._serve()))
            task.add_done_callback(self._tasks.discard)

    async def _serve(self) -> None:
        try:
            await self._endpoint.serve(self)
        except Exception:
            logger.exception("A connection failed")
            self.close(CloseCode.INTERNAL_ERROR)
        finally:
            self._messages.clear()
            self.close()

    def _flush(self) -> None:
        for data in self._protocol.data_to_send():
            if not data:
                self._transport.close()
            elif not self._transport.is_closing():
                self._transport.write(data)

    def _wake_receiver(self) -> None:
        if self._receiver is not None and not self._receiver.done():
            self._receiver.set_result(None)
        self._receiver = None

    def _ping(self) -> None:
        if self._protocol.state is State.OPEN:
            self._protocol.send_ping(b"")
            self._flush()
            self._set_timer(_PING_INTERVAL, self._ping)

    def _set_timer(self, seconds: float, action: Callable[[], None]) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer = self._loop.call_later(seconds, action)


def _encode(text: str) -> bytes:
    return text.encode("latin-1", "surrogateescape")
