"""The world outside the board: a destination that does not deduplicate, and fault points."""

import json
import time
from contextlib import asynccontextmanager, suppress

import anyio
from anyio.abc import SocketAttribute
from anyio.streams.buffered import BufferedByteReceiveStream

from blackboard.model.scopes import background

_GONE = (anyio.IncompleteRead, anyio.BrokenResourceError, OSError)


async def tell(port, *message):
    """A worker's end: one line out, one line back."""
    async with await anyio.connect_tcp("127.0.0.1", port) as stream:
        await stream.send(json.dumps(message).encode() + b"\n")
        return await _line(stream)


async def _line(stream):
    return json.loads(await BufferedByteReceiveStream(stream).receive_until(b"\n", 4096))


class Outside:
    def __init__(self):
        self.effects = []
        self._traps = {}

    async def catch(self, point, strike):
        """Calls `strike(pid)` on the next worker to reach `point`, before that gets its answer.

        Gives the pid, and the id of the task's delivery.
        """
        caught = []
        self._traps[point] = strike, caught, (sprung := anyio.Event())
        await sprung.wait()
        return caught

    def _answer(self, point, pid, delivery, name=None, not_after=None):
        answer = name in self.effects
        # `verify` can only be trusted if an attempt cannot land after its time-out.
        if point == "send" and (answer := not_after is None or time.time() < not_after):
            self.effects.append(name)
        if point in self._traps:
            strike, caught, sprung = self._traps.pop(point)
            strike(pid)
            caught += pid, delivery
            sprung.set()
        return answer

    async def serve(self, stream):
        async with stream:
            with suppress(*_GONE):
                answer = self._answer(*await _line(stream))
                await stream.send(json.dumps(answer).encode() + b"\n")


@asynccontextmanager
async def listening(serve):
    """Serves on a loopback port, and gives the port."""
    listener = await anyio.create_tcp_listener(local_host="127.0.0.1")
    async with listener, background() as tasks:
        tasks.start_soon(listener.serve, serve)
        yield listener.extra(SocketAttribute.local_port)
