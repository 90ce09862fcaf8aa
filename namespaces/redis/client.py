"""The process's client for Redis: a single server, a Sentinel group or a cluster.

A command is resent only if Redis replied that it did not run it. After any other failure the caller
gets `Unavailable`, and Blackboard's own client resends the write with the same idempotency key.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import anyio
from anyio.abc import TaskGroup
from redis import exceptions

from blackboard.model.errors import SetupError, Unavailable
from blackboard.model.scopes import background
from blackboard.model.settings import RedisSettings
from namespaces.redis import urls
from namespaces.redis.connection import Argument
from namespaces.redis.errors import REDIRECTS, denial, is_denial, translate
from namespaces.redis.notifications import Notifications, Watch
from namespaces.redis.pipelining import Pipeline, QueuedCommand
from namespaces.redis.replicas import ReplicaWait
from namespaces.redis.scripts import Script
from namespaces.redis.topology import Topology, topology_for
from namespaces.redis.urls import Node

_MAX_REDIRECTS = 20
_MIN_REFRESH_INTERVAL = 0.1
# Outside scripts, only the lists of boards, tokens and console logins are written.
_WRITES = frozenset(["DEL", "GETDEL", "HDEL", "HSET", "HSETNX", "SET", "UNLINK", "ZADD", "ZREM"])


@dataclass(slots=True)
class Traffic:
    """Totals since the client was opened."""

    round_trips: int = 0
    commands: int = 0
    seconds: float = 0
    failures: int = 0


class RedisClient:
    """Callers only wait on futures, so cancelling one never leaves a reply half read."""

    def __init__(self, topology: Topology, settings: RedisSettings, tasks: TaskGroup) -> None:
        self.topology = topology
        self.settings = settings
        self.notifications = Notifications(topology)
        self.traffic = Traffic()
        self.unsafe_nodes: dict[Node, str] = {}
        """Nodes that get no writes, each with the reason."""
        self.refuse_write: Callable[[bool], Exception | None] = lambda adds_data: None
        """Returns the error for a write that must not be sent."""
        self._tasks = tasks
        self._waits_for_replicas = settings.wait_for_replicas != 0
        self._replica_wait = ReplicaWait(topology, settings)
        # Each node has its own pipeline, so that one that hangs blocks no other. Writes that
        # wait for replicas have a second one, so that reads continue while replicas are down.
        self._pipelines: dict[tuple[Node, bool], Pipeline] = {}
        self._unrouted: list[QueuedCommand] = []
        self._refresh_needed = Watch()
        self._loop = asyncio.get_running_loop()

    def call(self, *command: Argument) -> asyncio.Future[Any]:
        """Runs one command, at most once. Text comes back as bytes. Raises `Unavailable`."""
        return self._send(QueuedCommand(command, self._loop.create_future(), command[0] in _WRITES))

    def run(
        self, script: Script, keys: Sequence[str], arguments: Sequence[Argument]
    ) -> asyncio.Future[Any]:
        """Like `call`, for a script. It is queued even before the result is awaited."""
        command = ("EVALSHA", script.sha, len(keys), *keys, *arguments)
        is_write = "no-writes" not in script.flags
        queued = QueuedCommand(command, self._loop.create_future(), is_write, script)
        queued.adds_data = is_write and "allow-oom" not in script.flags
        return self._send(queued)

    async def call_primaries(self, *command: Argument) -> dict[Node, Any]:
        """Returns each primary's reply to a command that has no key.

        Hosted servers deny many such commands, so a denial is raised as a `ResponseError`.
        """
        if not self.topology.primaries:
            await self.call("PING")  # Waits for discovery.
        replies = {}
        for node in self.topology.primaries:
            queued = QueuedCommand(command, self._loop.create_future(), False, is_optional=True)
            replies[node] = await self._send(queued, node)
        return replies

    def _send(self, queued: QueuedCommand, node: Node | None = None) -> asyncio.Future[Any]:
        if node is None and (node := self.topology.node_for(queued.command)) is None:
            self._unrouted.append(queued)
            self._refresh_needed.wake()
            return queued.reply
        key = node, queued.is_write and self._waits_for_replicas
        pipeline = self._pipelines.get(key) or self._open_pipeline(*key)
        if queued.is_write and node in self.unsafe_nodes:
            self._loop.call_soon(self._fail, queued, Unavailable(self.unsafe_nodes[node]))
        elif queued.is_write and (refusal := self.refuse_write(queued.adds_data)):
            self._loop.call_soon(self._fail, queued, refusal)
        elif pipeline.breaker.closed:
            pipeline.put(queued)
        else:
            # Through the loop, so that a caller who retries at once cannot starve the probe.
            self._loop.call_soon(self._fail, queued, pipeline.breaker.last_failure)
        return queued.reply

    def _resend(self, queued: QueuedCommand, node: Node | None = None) -> None:
        if not queued.reply.done() and not self._tasks.cancel_scope.cancel_called:
            self._send(queued, node)

    def _open_pipeline(self, node: Node, waits: bool) -> Pipeline:
        wait = self._replica_wait if waits else None
        pipeline = Pipeline(node, partial(self._on_results, node), wait)
        self._tasks.start_soon(pipeline.run, partial(self.topology.connection, node))
        self._pipelines[node, waits] = pipeline
        return pipeline

    def _on_results(
        self, node: Node, batch: list[QueuedCommand], results: list[Any], seconds: float
    ) -> None:
        self.traffic.round_trips += 1
        self.traffic.commands += len(batch)
        self.traffic.seconds += seconds
        for queued, result in zip(batch, results, strict=True):
            if queued.reply.done():
                continue
            if not isinstance(result, Exception):
                queued.reply.set_result(result)
            elif isinstance(result, exceptions.NoScriptError) and queued.script is not None:
                _evalsha, _sha, *arguments = queued.command
                queued.command = ("EVAL", queued.script.source, *arguments)
                queued.script, queued.asking = None, False
                self._resend(queued)
            elif isinstance(result, exceptions.ReadOnlyError):
                self._reconnect(node)
                self._fail(queued, result)
            elif not isinstance(result, REDIRECTS) or queued.redirects >= _MAX_REDIRECTS:
                self._fail(queued, result)
            elif self.topology.url.kind == "cluster":
                self._redirect(queued, result, node)
            else:
                fix = "This Redis is part of a cluster. Give its URL as redis+cluster://."
                self._fail(queued, SetupError(fix))

    def _reconnect(self, node: Node) -> None:
        """FAILOVER leaves connections open to the old primary, though its address may move on."""
        self.notifications.drop(node)
        for key in {(node, False), (node, True)} & self._pipelines.keys():
            self._pipelines[key].reconnect()

    def _fail(self, queued: QueuedCommand, error: Exception) -> None:
        error = translate(error)
        if is_denial(error) and not queued.is_optional:
            error = denial(error)
        if isinstance(error, Unavailable):
            self.traffic.failures += 1
            self._refresh_needed.wake()
        if not queued.reply.done():
            queued.reply.set_exception(error)

    def _redirect(self, queued: QueuedCommand, error: Exception, replied_by: Node) -> None:
        """Requeues a command after MOVED, ASK or TRYAGAIN, so that its WAIT goes with it."""
        queued.asking, target = False, None
        if isinstance(error, exceptions.AskError):
            target = f"{error.host or replied_by.rpartition(':')[0]}:{error.port}"
            if isinstance(error, exceptions.MovedError):
                self._refresh_needed.wake()
            else:
                queued.asking = True
        # No script can run while a slot's keys are on two nodes, so back off until the move ends.
        self._loop.call_later(0.01 * queued.redirects, self._resend, queued, target)
        queued.redirects += 1

    async def follow_topology(self) -> None:
        """Refreshes the topology every second and after errors, and drops former primaries."""
        after_error = False
        try:
            while True:
                # A node that only a redirect named must not be probed for ever.
                down = {node for (node, _), p in self._pipelines.items() if not p.breaker.closed}
                known, failure = {*self.topology.primaries, *down}, None
                try:
                    await self.topology.refresh(after_error=after_error)
                except exceptions.RedisError as error:
                    failure = error
                unsent, self._unrouted = self._unrouted, []
                for node in known - set(self.topology.primaries):
                    self.notifications.drop(node)
                    for key in {(node, False), (node, True)} & self._pipelines.keys():
                        unsent += self._pipelines.pop(key).close()
                for queued in unsent:
                    if failure is None:
                        self._resend(queued)
                    else:
                        self._fail(queued, failure)
                await anyio.sleep(_MIN_REFRESH_INTERVAL)
                after_error = await self._refresh_needed.wait()
        finally:
            with anyio.CancelScope(shield=True):
                await self.topology.close()


@asynccontextmanager
async def open_redis(url: str, settings: RedisSettings | None = None) -> AsyncIterator[RedisClient]:
    """Opens a client that connects and reconnects on demand. Raises `SetupError` for a bad URL."""
    topology = topology_for(urls.parse(url))
    async with background() as tasks:
        client = RedisClient(topology, settings or RedisSettings(), tasks)
        if topology.url.kind != "direct":
            tasks.start_soon(client.follow_topology)
        tasks.start_soon(client.notifications.listen)
        yield client
