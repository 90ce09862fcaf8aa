"""Opening a TCP or TLS stream, on asyncio or trio."""

import asyncio
import ssl
from typing import Protocol

import anyio
import anyio.lowlevel


class Stream(Protocol):
    async def send(self, item: bytes) -> None: ...

    async def receive(self, max_bytes: int) -> bytes: ...

    async def aclose(self) -> None: ...


class _AsyncioStream:
    """anyio's own costs two system calls and a turn of the loop more, for each message."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def send(self, item: bytes) -> None:
        if self._writer.is_closing():
            raise anyio.BrokenResourceError
        self._writer.write(item)
        await self._writer.drain()

    async def receive(self, max_bytes: int) -> bytes:
        if data := await self._reader.read(max_bytes):
            return data
        raise anyio.EndOfStream

    async def aclose(self) -> None:
        self._writer.transport.abort()
        # The socket itself is closed at the loop's next turn.
        await anyio.lowlevel.cancel_shielded_checkpoint()


async def open_stream(host: str, port: int, trust: ssl.SSLContext | None) -> Stream:
    """With `trust`, it speaks TLS. Raises `OSError`."""
    if isinstance(anyio.lowlevel.current_token().native_token, asyncio.AbstractEventLoop):
        return _AsyncioStream(*await asyncio.open_connection(host, port, ssl=trust, limit=1 << 20))
    if trust is None:
        return await anyio.connect_tcp(host, port)
    return await anyio.connect_tcp(host, port, ssl_context=trust, tls_standard_compatible=False)
