"""The process's link to Redis. Concurrent commands share a round trip, and so an fsync."""

import asyncio
import json
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

import anyio
from redis import exceptions

from blackboard.model.errors import BlackboardError, LimitExceeded, Unavailable, error_for
from blackboard.model.scopes import background
from namespaces.notices import Notices
from namespaces.routes import Argument, Command, Lane, Route, route_to
from namespaces.scripts import Script

_LANES = 4
_MOST_COMMANDS = 512
_REPLY_SECONDS = 20
_PASSING = ("LOADING", "BUSY", "MASTERDOWN", "CLUSTERDOWN", "TRYAGAIN", "NOREPLICAS", "MISCONF")


class NoBoard(Exception):
    """A write found that its board does not exist yet."""


def refused(refusal: dict[str, Any]) -> Exception:
    """The error for what a script passed to `refuse`."""
    if refusal["code"] == "no_board":
        return NoBoard()
    return error_for(refusal["code"], refusal["message"], refusal.get("details") or {})


def _translated(error: exceptions.ResponseError) -> Exception:
    text = str(error)
    if text.startswith("REFUSED "):
        return refused(json.loads(text.removeprefix("REFUSED ")))
    if isinstance(error, exceptions.OutOfMemoryError):
        return LimitExceeded(
            "Redis is out of memory, so nothing was written. "
            "Raise its maxmemory, or forget or delete what is not needed.",
            limit="maxmemory",
        )
    if isinstance(error, exceptions.ReadOnlyError) or text.startswith(_PASSING):
        return _unavailable(error)
    return error


def _unavailable(error: BaseException) -> BlackboardError:
    cause = str(error).rstrip(".") or "it did not answer in time"
    return Unavailable(f"Redis is not available: {cause}. Try again shortly.")


class Link:
    """Callers only wait on futures, so cancelling one never leaves a connection half read."""

    def __init__(self, route: Route) -> None:
        self.notices = Notices(route.lane())
        self._queued: deque[tuple[Command, asyncio.Future[Any]]] = deque()
        self._idle: list[asyncio.Future[None]] = []
        self._waking = False
        self._loop = asyncio.get_running_loop()

    def call(self, *command: Argument) -> asyncio.Future[Any]:
        """Sends one command, once. Text comes back as bytes. Raises `Unavailable`."""
        reply = self._loop.create_future()
        self._queued.append((command, reply))
        self._wake_a_lane()
        return reply

    async def run(self, script: Script, keys: Sequence[str], arguments: Sequence[Argument]) -> Any:
        try:
            return await self.call("EVALSHA", script.sha, len(keys), *keys, *arguments)
        except exceptions.NoScriptError:
            return await self.call("EVAL", script.source, len(keys), *keys, *arguments)

    def _wake_a_lane(self) -> None:
        if self._idle and not self._waking:
            turn = self._idle.pop()
            if not turn.done():
                self._waking = True
                turn.set_result(None)

    async def serve(self, lane: Lane) -> None:
        try:
            while True:
                if not self._queued:
                    self._idle.append(turn := self._loop.create_future())
                    await turn
                    self._waking = False
                    continue
                count = min(len(self._queued), _MOST_COMMANDS)
                taken = [self._queued.popleft() for _ in range(count)]
                if self._queued:
                    self._wake_a_lane()
                results = await _exchange(lane, [command for command, _ in taken])
                for (_, reply), result in zip(taken, results, strict=True):
                    if reply.done():
                        continue
                    if isinstance(result, Exception):
                        reply.set_exception(result)
                    else:
                        reply.set_result(result)
        finally:
            with anyio.CancelScope(shield=True):
                await lane.close()


async def _exchange(lane: Lane, commands: list[Command]) -> list[Any]:
    try:
        async with asyncio.timeout(_REPLY_SECONDS):
            replies = await lane.exchange(commands)
    except (exceptions.RedisError, OSError) as error:
        await lane.close()
        return [_unavailable(error) for _ in commands]
    except Exception as error:
        # An argument that cannot be packed is its caller's fault, and must not end the lane.
        await lane.close()
        return [error for _ in commands]
    return [_translated(r) if isinstance(r, exceptions.ResponseError) else r for r in replies]


@asynccontextmanager
async def open_link(url: str) -> AsyncIterator[Link]:
    """A link that reconnects by itself. It connects on first use."""
    route = route_to(url)
    link = Link(route)
    async with background() as tasks:
        for _ in range(_LANES):
            tasks.start_soon(link.serve, route.lane())
        tasks.start_soon(link.notices.listen)
        yield link
