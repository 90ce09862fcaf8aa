"""Opening a TCP or TLS stream, on asyncio or trio."""

import asyncio
import ipaddress
import socket
import ssl
from typing import Any

import anyio
import anyio.lowlevel
from anyio.abc import ByteStream

_HEAD_START_SECONDS = 0.25
_BUFFER_BYTES = 1 << 20


class _AsyncioStream(ByteStream):
    """anyio's own costs two system calls and a turn of the loop more, for each message."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def send(self, item: bytes) -> None:
        if self._writer.is_closing():
            raise anyio.BrokenResourceError
        self._writer.write(item)
        await self._writer.drain()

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


async def open_stream(host: str, port: int, trust: ssl.SSLContext | None) -> ByteStream:
    """With `trust`, it speaks TLS. Raises `OSError`."""
    if isinstance(anyio.lowlevel.current_token().native_token, asyncio.AbstractEventLoop):
        return await _open_on_asyncio(host, port, trust)
    if trust is None:
        return await anyio.connect_tcp(host, port)
    return await anyio.connect_tcp(host, port, ssl_context=trust, tls_standard_compatible=False)


async def _open_on_asyncio(host: str, port: int, trust: ssl.SSLContext | None) -> ByteStream:
    where: dict[str, Any] = (
        {"host": host, "port": port}
        if _is_address(host)
        else {"sock": await _first_to_answer(host, port)}
    )
    opened = await asyncio.open_connection(
        **where, ssl=trust, server_hostname=host if trust else None, limit=_BUFFER_BYTES
    )
    return _AsyncioStream(*opened)


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


async def _first_to_answer(name: str, port: int) -> socket.socket:
    """Races a name's addresses, as anyio does on trio. uvloop can only try them in turn.

    In turn, an IPv6 address that drops packets would use up all the time that there is.
    """
    addresses = await anyio.getaddrinfo(name, port, type=socket.SOCK_STREAM)
    made: list[socket.socket] = []
    errors: list[OSError] = []
    first: socket.socket | None = None

    async def attempt(family: int, address: tuple[str, int], failed: anyio.Event) -> None:
        nonlocal first
        try:
            # asyncio turns Nagle's delay off only where the protocol is named.
            made.append(raw := socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP))
            raw.setblocking(False)
            await asyncio.get_running_loop().sock_connect(raw, address)
        except OSError as error:
            errors.append(error)
            failed.set()
        else:
            first = first or raw
            attempts.cancel_scope.cancel()

    try:
        async with anyio.create_task_group() as attempts:
            for family, *_, address in addresses:
                attempts.start_soon(attempt, family, address, failed := anyio.Event())
                with anyio.move_on_after(_HEAD_START_SECONDS):
                    await failed.wait()
        if first is None:
            raise OSError("No address answered") from ExceptionGroup(name, errors)
        made.remove(first)
        return first
    finally:
        for raw in made:
            raw.close()
