"""The destination of actions. It does not deduplicate, and can run a fault when a worker calls."""

import json
import time
from contextlib import asynccontextmanager, suppress

import anyio
from anyio.abc import SocketAttribute
from anyio.streams.buffered import BufferedByteReceiveStream

from blackboard.model.scopes import background

_DISCONNECTED = (anyio.IncompleteRead, anyio.BrokenResourceError, OSError)


async def call_destination(port, *message):
    """The worker's side: sends one line, and returns the reply."""
    async with await anyio.connect_tcp("127.0.0.1", port) as stream:
        await stream.send(json.dumps(message).encode() + b"\n")
        return await _read_line(stream)


async def _read_line(stream):
    return json.loads(await BufferedByteReceiveStream(stream).receive_until(b"\n", 4096))


class Destination:
    def __init__(self):
        self.effects = []
        self._hooks = {}

    async def intercept(self, point, inject):
        """Calls `inject(pid)` on the next worker to reach `point`, before answering it.

        Returns the pid and the id of the task's delivery.
        """
        worker = []
        self._hooks[point] = inject, worker, (reached := anyio.Event())
        await reached.wait()
        return worker

    def _answer(self, point, pid, delivery, name=None, not_after=None):
        answer = name in self.effects
        # `verify` can only be trusted if an attempt cannot arrive after its time-out.
        if point == "send" and (answer := not_after is None or time.time() < not_after):
            self.effects.append(name)
        if point in self._hooks:
            inject, worker, reached = self._hooks.pop(point)
            inject(pid)
            worker += pid, delivery
            reached.set()
        return answer

    async def serve(self, stream):
        async with stream:
            with suppress(*_DISCONNECTED):
                answer = self._answer(*await _read_line(stream))
                await stream.send(json.dumps(answer).encode() + b"\n")


@asynccontextmanager
async def listening(serve):
    """Serves on a loopback port, and gives the port."""
    listener = await anyio.create_tcp_listener(local_host="127.0.0.1")
    async with listener, background() as tasks:
        tasks.start_soon(listener.serve, serve)
        yield listener.extra(SocketAttribute.local_port)
