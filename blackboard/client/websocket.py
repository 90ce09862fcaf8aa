"""Runs websockets' sans-I/O protocol on anyio, so that the client works on asyncio and trio.

websockets' own clients are not used. In 17.4 its trio client stops reading while a send is blocked,
which deadlocks with the gateway's backpressure (see
`test_large_requests_and_large_replies_do_not_block_each_other`), and its asyncio client is no
faster than this. No proxy is used and no redirect is followed, so only the server sees the token.
"""

import errno
import os
import ssl
from collections import deque
from contextlib import suppress

import anyio
from anyio.abc import ByteStream
from websockets.client import ClientProtocol
from websockets.exceptions import WebSocketException
from websockets.frames import Frame, Opcode
from websockets.protocol import State
from websockets.uri import parse_uri

from blackboard.client.streams import AsyncioStream, open_stream
from blackboard.model.errors import SetupError

_PING_INTERVAL = 5
_MAX_UNANSWERED_PINGS = 6
_CLOSE_TIMEOUT = 0.5
_NETWORK_ERRORS = (
    OSError,
    anyio.EndOfStream,
    anyio.BrokenResourceError,
    anyio.ClosedResourceError,
    WebSocketException,
)


class Disconnected(Exception):
    """The connection is gone. `code` is the peer's close code, if it sent one."""

    def __init__(self, reason: str, code: int | None = None) -> None:
        super().__init__(reason)
        self.code = code


def _root_cause(error: BaseException) -> str:
    while error.__cause__ is not None and not isinstance(error, ssl.SSLError):
        error = error.__cause__
    while isinstance(error, BaseExceptionGroup):
        # Of a host's addresses, one that refuses says more than one that has no route.
        error = (error.subgroup(ConnectionRefusedError) or error).exceptions[0]
    if isinstance(error, ConnectionRefusedError):
        return "the connection was refused"
    if isinstance(error, OSError) and error.errno == errno.EMFILE:
        return "this process has too many open files; raise the limit with `ulimit -n`"
    return str(error) or "the connection was closed"


def _tls_context() -> ssl.SSLContext:
    file = os.environ.get("BLACKBOARD_CA_FILE") or None
    try:
        return ssl.create_default_context(cafile=file)
    except OSError as error:
        raise SetupError(
            f"BLACKBOARD_CA_FILE ({file}) cannot be used: {error.strerror}. "
            "Give a file of certificates in PEM."
        ) from None


class WebSocket:
    def __init__(self, stream: ByteStream, protocol: ClientProtocol) -> None:
        self._has_read = False
        self._stream = stream
        self._protocol = protocol
        self._messages: deque[bytes] = deque()
        self._fragments: list[bytes] = []
        self._sending = anyio.Lock(fast_acquire=True)

    @classmethod
    async def open(cls, url: str) -> "WebSocket":
        """Raises `Disconnected`."""
        try:
            uri = parse_uri(url)
            stream = await open_stream(uri.host, uri.port, _tls_context() if uri.secure else None)
        except _NETWORK_ERRORS as error:
            raise Disconnected(_root_cause(error)) from None
        socket = cls(stream, ClientProtocol(uri, max_size=None))
        try:
            socket._protocol.send_request(socket._protocol.connect())
            await socket.flush()
            while socket._protocol.state is State.CONNECTING:
                await socket._read()
        except BaseException:
            await anyio.aclose_forcefully(stream)
            raise
        return socket

    async def send(self, *messages: bytes) -> None:
        """Sends texts, given as UTF-8, in one write."""
        if self._protocol.state is not State.OPEN:
            raise self._disconnected()
        for message in messages:
            self._protocol.send_text(message)
        await self.flush()

    def try_send(self, message: bytes) -> bool:
        """Sends a short text at once. False, and nothing is sent, if that might have to wait."""
        stream, protocol = self._stream, self._protocol
        if not isinstance(stream, AsyncioStream) or not stream.is_idle() or self._sending.locked():
            return False
        if protocol.state is not State.OPEN:
            return False
        protocol.send_text(message)
        stream.send_nowait(b"".join(protocol.data_to_send()))
        return True

    async def wait_for_silence(self) -> None:
        """Returns once the server stops answering. Counts pings, since our own loop may stall."""
        unanswered = 0
        while unanswered < _MAX_UNANSWERED_PINGS:
            self._has_read = False
            await anyio.sleep(_PING_INTERVAL)
            unanswered = 0 if self._has_read else unanswered + 1
            if self._protocol.state is State.OPEN:
                self._protocol.send_ping(b"")
            if not self._sending.locked():
                await self.flush()

    async def receive(self) -> bytes:
        """Never writes, so that it cannot wait behind a large send. Pongs wait for a flush."""
        while not self._messages:
            if self._protocol.state is not State.OPEN:
                raise self._disconnected()
            await self._read()
        return self._messages.popleft()

    async def flush(self) -> None:
        async with self._sending:
            if data := b"".join(self._protocol.data_to_send()):
                try:
                    await self._stream.send(data)
                except _NETWORK_ERRORS as error:
                    raise self._disconnected(error) from None

    async def close(self) -> None:
        with anyio.move_on_after(_CLOSE_TIMEOUT, shield=True), suppress(Disconnected):
            if self._protocol.state is State.OPEN:
                self._protocol.send_close(1000)
            await self.flush()
        await anyio.aclose_forcefully(self._stream)

    async def _read(self) -> None:
        try:
            self._protocol.receive_data(await self._stream.receive(1 << 20))
        except _NETWORK_ERRORS as error:
            raise self._disconnected(error) from None
        self._has_read = True
        if self._protocol.handshake_exc is not None:
            raise Disconnected(f"it is not a Blackboard server ({self._protocol.handshake_exc})")
        for frame in self._protocol.events_received():
            if isinstance(frame, Frame) and frame.opcode in (Opcode.TEXT, Opcode.CONT):
                self._fragments.append(bytes(frame.data))
                if frame.fin:
                    self._messages.append(b"".join(self._fragments))
                    self._fragments.clear()

    def _disconnected(self, error: BaseException | None = None) -> Disconnected:
        if (close := self._protocol.close_rcvd) is not None:
            return Disconnected(close.reason or f"it closed with code {close.code}", close.code)
        return Disconnected(_root_cause(error) if error else "the connection was closed")
