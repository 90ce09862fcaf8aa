"""A TCP proxy on loopback that loses replies and cuts connections on demand."""

from contextlib import asynccontextmanager, suppress

import anyio
from anyio.abc import SocketAttribute

from blackboard.model.scopes import background

_DISCONNECTED = (anyio.EndOfStream, anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


class Proxy:
    def __init__(self, port):
        self.refusing = False
        self.lost = 0
        self.port = port
        self._drop_marker = None
        self._connections = set()

    def lose_reply_with(self, marker):
        """The next reply that contains these bytes never arrives, and its connection is cut."""
        self._drop_marker = marker

    def change_reply(self, data):
        """For a subclass to override."""
        return data

    def cut(self):
        for scope in self._connections:
            scope.cancel()

    async def carry(self, client):
        async with client:
            if self.refusing:
                return
            with suppress(*_DISCONNECTED):
                async with (
                    await anyio.connect_tcp("127.0.0.1", self.port) as server,
                    anyio.create_task_group() as tasks,
                ):
                    self._connections.add(tasks.cancel_scope)
                    tasks.start_soon(self._copy, client, server, tasks.cancel_scope, False)
                    tasks.start_soon(self._copy, server, client, tasks.cancel_scope, True)

    async def _copy(self, source, target, scope, is_reply):
        with suppress(*_DISCONNECTED):
            async for data in source:
                if is_reply and self._drop_marker is not None and self._drop_marker in data:
                    self._drop_marker = None
                    self.lost += 1
                    break
                await target.send(self.change_reply(data) if is_reply else data)
        self._connections.discard(scope)
        scope.cancel()


@asynccontextmanager
async def proxy_to(daemon):
    proxy = Proxy(daemon.port)
    listener = await anyio.create_tcp_listener(local_host="127.0.0.1")
    proxy.url = f"http://127.0.0.1:{listener.extra(SocketAttribute.local_port)}"
    async with listener, background() as tasks:
        tasks.start_soon(listener.serve, proxy.carry)
        yield proxy
