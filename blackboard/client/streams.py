"""Opens a TCP or TLS stream, on asyncio or trio."""

import asyncio
import ipaddress
import socket
import ssl
from typing import Any

import anyio
import anyio.lowlevel
from anyio.abc import ByteStream

_NEXT_ADDRESS_DELAY = 0.25
_BUFFER_BYTES = 1 << 20


class AsyncioStream(ByteStream):
    """Saves two system calls and a loop iteration for each message, compared with anyio's."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def send(self, item: bytes) -> None:
        if self._writer.is_closing():
            raise anyio.BrokenResourceError
        self._writer.write(item)
        await self._writer.drain()

    def is_idle(self) -> bool:
        return not (self._writer.is_closing() or self._writer.transport.get_write_buffer_size())

    def send_nowait(self, item: bytes) -> None:
        self._writer.write(item)

    async def receive(self, max_bytes: int = _BUFFER_BYTES) -> bytes:
        if data := await self._reader.read(max_bytes):
            return data
        raise anyio.EndOfStream

    async def send_eof(self) -> None:
        self._writer.write_eof()

    async def aclose(self) -> None:
        self._writer.transport.abort()
        # The socket itself is closed at the loop's next turn.
        await anyio.lowlevel.cancel_shielded_checkpoint()


def is_on_asyncio() -> bool:
    return isinstance(anyio.lowlevel.current_token().native_token, asyncio.AbstractEventLoop)


async def open_stream(host: str, port: int, tls: ssl.SSLContext | None) -> ByteStream:
    """Connects, over TLS if `tls` is given. Raises `OSError`."""
    if is_on_asyncio():
        return await _open_on_asyncio(host, port, tls)
    if tls is None:
        return await anyio.connect_tcp(host, port)
    return await anyio.connect_tcp(host, port, ssl_context=tls, tls_standard_compatible=False)


async def _open_on_asyncio(host: str, port: int, tls: ssl.SSLContext | None) -> ByteStream:
    target: dict[str, Any] = (
        {"host": host, "port": port}
        if _is_ip_address(host)
        else {"sock": await _race_addresses(host, port)}
    )
    opened = await asyncio.open_connection(
        **target, ssl=tls, server_hostname=host if tls else None, limit=_BUFFER_BYTES
    )
    return AsyncioStream(*opened)


def _is_ip_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


async def _race_addresses(host: str, port: int) -> socket.socket:
    """Connects to whichever of a host's addresses answers first, as anyio does on trio.

    uvloop tries them in turn, so an IPv6 address that drops packets would use up the time-out.
    """
    addresses = await anyio.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    sockets: list[socket.socket] = []
    errors: list[OSError] = []
    winner: socket.socket | None = None

    async def attempt(family: int, address: tuple[str, int], failed: anyio.Event) -> None:
        nonlocal winner
        try:
            # asyncio turns Nagle's algorithm off only if the protocol is named.
            sockets.append(raw := socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP))
            raw.setblocking(False)
            await asyncio.get_running_loop().sock_connect(raw, address)
        except OSError as error:
            errors.append(error)
            failed.set()
        else:
            winner = winner or raw
            attempts.cancel_scope.cancel()

    try:
        async with anyio.create_task_group() as attempts:
            for family, *_, address in addresses:
                attempts.start_soon(attempt, family, address, failed := anyio.Event())
                with anyio.move_on_after(_NEXT_ADDRESS_DELAY):
                    await failed.wait()
        if winner is None:
            raise OSError("No address answered") from ExceptionGroup(host, errors)
        sockets.remove(winner)
        return winner
    finally:
        for raw in sockets:
            raw.close()
