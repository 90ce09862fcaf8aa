"""The process's link to Redis, be that one server, a Sentinel group or a cluster.

A command is sent again only when Redis has said that it did not run it. After anything else the
caller gets `Unavailable`, and a client then resends the write under its key.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import anyio
from anyio.abc import TaskGroup
from redis import exceptions

from blackboard.model.errors import (
    BlackboardError,
    LimitExceeded,
    SetupError,
    Unavailable,
    error_for,
)
from blackboard.model.scopes import background
from blackboard.model.settings import RedisSettings
from namespaces.redis import urls
from namespaces.redis.connection import Argument
from namespaces.redis.notifications import Notifications, Watch
from namespaces.redis.pipelining import Pipeline, QueuedCommand
from namespaces.redis.replicas import Replicas
from namespaces.redis.scripts import Script
from namespaces.redis.topology import Route, route_to
from namespaces.redis.urls import Node

_LANES = 4
_MOST_DETOURS = 20
_PASSING = ("LOADING", "BUSY", "NOREPLICAS", "MISCONF", "UNBLOCKED")
_PASSING_KINDS = (exceptions.ReadOnlyError, exceptions.ClusterDownError)
_DETOURS = (exceptions.AskError, exceptions.TryAgainError)
# Outside scripts, only the lists of boards, tokens and sign-ins are written.
_WRITES = frozenset(["DEL", "GETDEL", "HDEL", "HSET", "HSETNX", "SET", "UNLINK", "ZADD", "ZREM"])


class NoBoard(Exception):
    """A write found that its board does not exist yet."""


def script_error(refusal: dict[str, Any]) -> Exception:
    """The error for what a script passed to `refuse`."""
    if refusal["code"] == "no_board":
        return NoBoard()
    return error_for(refusal["code"], refusal["message"], refusal.get("details") or {})


def _translated(error: Exception) -> Exception:
    if not isinstance(error, exceptions.ResponseError):
        return _unavailable(error) if isinstance(error, exceptions.RedisError | OSError) else error
    text = str(error)
    if text.startswith("REFUSED "):
        return script_error(json.loads(text.removeprefix("REFUSED ")))
    if isinstance(error, exceptions.OutOfMemoryError):
        return LimitExceeded(
            "Redis is out of memory, so nothing was written. "
            "Raise its maxmemory, or forget or delete what is not needed.",
            limit="maxmemory",
        )
    if isinstance(error, _DETOURS):
        return _unavailable("the board is being moved to another node")
    if isinstance(error, _PASSING_KINDS) or text.startswith(_PASSING):
        return _unavailable(error)
    return error


def _unavailable(error: object) -> BlackboardError:
    cause = str(error).rstrip(".") or "it did not answer in time"
    return Unavailable(f"Redis is not available: {cause}. Try again shortly.")


@dataclass(slots=True)
class Traffic:
    """Counts since the link was opened."""

    round_trips: int = 0
    commands: int = 0
    seconds: float = 0
    failures: int = 0


class RedisClient:
    """Callers only wait on futures, so cancelling one never leaves a connection half read."""

    def __init__(self, route: Route, settings: RedisSettings, tasks: TaskGroup) -> None:
        self.route = route
        self.settings = settings
        self.notifications = Notifications(route)
        self.traffic = Traffic()
        self._tasks = tasks
        self._waits = settings.wait_for_replicas > 0
        # A node has a pipe of its own, so that one that hangs holds up no other. Writes that
        # wait for replicas have another, so that reads go on while the replicas are away.
        self._pipes: dict[tuple[Node, bool], Pipeline] = {}
        self._lives: dict[tuple[Node, bool], anyio.CancelScope] = {}
        self._unrouted: list[QueuedCommand] = []
        self._doubt = Watch()
        self._loop = asyncio.get_running_loop()

    def call(self, *command: Argument) -> asyncio.Future[Any]:
        """Runs one command, at most once. Text comes back as bytes. Raises `Unavailable`."""
        return self._send(QueuedCommand(command, self._loop.create_future(), command[0] in _WRITES))

    def run(
        self, script: Script, keys: Sequence[str], arguments: Sequence[Argument]
    ) -> asyncio.Future[Any]:
        """Queues the script at once."""
        command = ("EVALSHA", script.sha, len(keys), *keys, *arguments)
        writes = "no-writes" not in script.flags
        return self._send(QueuedCommand(command, self._loop.create_future(), writes, script))

    async def ask_primaries(self, *command: Argument) -> dict[Node, Any]:
        """Each primary's answer to a command that has no key."""
        if not self.route.primaries:
            await self.call("PING")
        return {
            node: await self._send(QueuedCommand(command, self._loop.create_future(), False), node)
            for node in self.route.primaries
        }

    def _send(self, parcel: QueuedCommand, node: Node | None = None) -> asyncio.Future[Any]:
        if node is None and (node := self.route.node_for(parcel.command)) is None:
            self._unrouted.append(parcel)
            self._doubt.wake()
        else:
            way = node, parcel.writes and self._waits
            (self._pipes.get(way) or self._open_pipe(*way)).put(parcel)
        return parcel.reply

    def _open_pipe(self, node: Node, waits: bool) -> Pipeline:
        replicas = Replicas(self.settings.wait_for_replicas, self.settings.replica_timeout)
        pipe = Pipeline(
            lambda *delivery: self._deliver(node, *delivery), replicas if waits else None
        )
        life = anyio.CancelScope()

        async def serve() -> None:
            with life:
                async with anyio.create_task_group() as lanes:
                    for _ in range(_LANES):
                        lanes.start_soon(pipe.serve, self.route.lane(node))

        self._tasks.start_soon(serve)
        self._pipes[node, waits], self._lives[node, waits] = pipe, life
        return pipe

    def _deliver(
        self, node: Node, parcels: list[QueuedCommand], results: list[Any], seconds: float
    ) -> None:
        self.traffic.round_trips += 1
        self.traffic.commands += len(parcels)
        self.traffic.seconds += seconds
        for parcel, result in zip(parcels, results, strict=True):
            if parcel.reply.done():
                continue
            if not isinstance(result, Exception):
                parcel.reply.set_result(result)
            elif isinstance(result, exceptions.NoScriptError) and parcel.script is not None:
                parcel.command = ("EVAL", parcel.script.source, *parcel.command[2:])
                parcel.script, parcel.asking = None, False
                self._send_on(parcel, None)
            elif isinstance(result, _DETOURS):
                self._detour(node, parcel, result)
            else:
                self._fail(parcel, result)

    def _fail(self, parcel: QueuedCommand, error: Exception) -> None:
        error = _translated(error)
        if isinstance(error, Unavailable):
            self.traffic.failures += 1
            self._doubt.wake()
        if not parcel.reply.done():
            parcel.reply.set_exception(error)

    def _detour(self, came_from: Node, parcel: QueuedCommand, error: Exception) -> None:
        """Sends on a command that the cluster has not run."""
        if self.route.url.kind != "cluster":
            mend = "This Redis is part of a cluster. Give its URL as redis+cluster://."
            return self._fail(parcel, SetupError(mend))
        if parcel.detours >= _MOST_DETOURS:
            return self._fail(parcel, error)
        parcel.detours += 1
        parcel.asking, node = False, None
        if isinstance(error, exceptions.AskError):
            node = f"{error.host or came_from.rpartition(':')[0]}:{error.port}"
            if isinstance(error, exceptions.MovedError):
                self.route.moved(error.slot_id, node)
            else:
                parcel.asking = True
        # While a slot's keys lie on two nodes, no script can run: wait for the move to end.
        self._loop.call_later(0.01 * (parcel.detours - 1), self._send_on, parcel, node)
        return None

    def _send_on(self, parcel: QueuedCommand, node: Node | None) -> None:
        if not parcel.reply.done() and not self._tasks.cancel_scope.cancel_called:
            self._send(parcel, node)

    async def follow_primaries(self) -> None:
        """Keeps the route up to date, and leaves nodes that are no longer primaries."""
        in_doubt = False
        try:
            while True:
                before, fault = set(self.route.primaries), None
                try:
                    await self.route.discover(in_doubt=in_doubt)
                except exceptions.RedisError as error:
                    fault = error
                waiting, self._unrouted = self._unrouted, []
                for node in before - set(self.route.primaries):
                    waiting += self._leave(node)
                for parcel in waiting:
                    if fault is None:
                        self._send_on(parcel, None)
                    else:
                        self._fail(parcel, fault)
                await anyio.sleep(0.1)
                in_doubt = await self._doubt.wait()
        finally:
            await self.route.close()

    def _leave(self, node: Node) -> list[QueuedCommand]:
        """Stops waiting for a node, which may hang. Gives what has not been sent to it yet."""
        self.notifications.leave(node)
        unsent: list[QueuedCommand] = []
        for way in {(node, False), (node, True)} & self._pipes.keys():
            self._lives.pop(way).cancel()
            queued = self._pipes.pop(way).queued
            unsent += queued
            queued.clear()
        return unsent


@asynccontextmanager
async def open_redis(url: str, settings: RedisSettings | None = None) -> AsyncIterator[RedisClient]:
    """A link that connects, and reconnects, by itself. Raises `SetupError` for a bad URL."""
    route = route_to(urls.parse(url))
    async with background() as tasks:
        client = RedisClient(route, settings or RedisSettings(), tasks)
        if route.can_change:
            tasks.start_soon(client.follow_primaries)
        tasks.start_soon(client.notifications.listen)
        yield client
