"""The command queue of one node. Commands that are queued together share a round trip and an fsync.

redis-py's pipelines cannot replace this. Its cluster pipeline resends a redirected write on
another connection, after the batch's WAIT, and so reports a write that no replica has as confirmed.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import anyio
from circuitbreaker import CircuitBreaker
from redis import exceptions

from namespaces.redis.connection import Command, NodeConnection
from namespaces.redis.replicas import ReplicaWait
from namespaces.redis.scripts import Script
from namespaces.redis.urls import Node

REPLY_TIMEOUT = 20
MAX_FAILURES = 3
"""This many failed round trips in a row open the breaker."""
_PROBE_INTERVAL = 0.05
_CONNECTIONS = 4
_MAX_BATCH_SIZE = 512
_NODE_ERRORS = (
    OSError,
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.ReadOnlyError,
)


@dataclass(slots=True)
class QueuedCommand:
    command: Command
    reply: asyncio.Future[Any]
    is_write: bool
    script: Script | None = None
    """Sent in full if Redis does not have it cached."""
    asking: bool = False
    """Whether it goes to a node that is importing its slot, and so must follow ASKING."""
    redirects: int = 0
    adds_data: bool = False
    """Whether a full Redis would refuse it, as it does no deletion or renewal."""
    is_optional: bool = False
    """Whether its caller can do without it, if Redis denies it."""


OnResults = Callable[[list[QueuedCommand], list[Any], float], None]
"""Takes a batch, the result or error of each command, and the round trip's time in seconds."""


class Pipeline:
    """Sends batches over a few connections. Queue commands only while `breaker` is closed."""

    def __init__(self, node: Node, on_results: OnResults, replica_wait: ReplicaWait | None) -> None:
        self.breaker = CircuitBreaker(MAX_FAILURES, expected_exception=_NODE_ERRORS)
        self._node = node
        self._connections: list[NodeConnection] = []
        self._queue: deque[QueuedCommand] = deque()
        self._on_results = on_results
        self._replica_wait = replica_wait
        self._idle_senders: list[asyncio.Future[None]] = []
        self._is_waking = False
        self._scope = anyio.CancelScope()
        self._loop = asyncio.get_running_loop()

    def put(self, queued: QueuedCommand) -> None:
        self._queue.append(queued)
        self._wake_sender()

    async def run(self, connect: Callable[[], NodeConnection]) -> None:
        self._connections = [connect() for _ in range(_CONNECTIONS)]
        with self._scope:
            async with anyio.create_task_group() as senders:
                for connection in self._connections:
                    senders.start_soon(self._run_sender, connection)

    def reconnect(self) -> None:
        """Replaces each connection, once its round trip in flight has ended."""
        for connection in self._connections:
            connection.is_stale = True

    def close(self) -> list[QueuedCommand]:
        """Fails the commands in flight, and returns those that were not sent."""
        self._scope.cancel()
        return self._take(len(self._queue))

    def _take(self, count: int) -> list[QueuedCommand]:
        return [self._queue.popleft() for _ in range(min(len(self._queue), count))]

    def _wake_sender(self) -> None:
        if self._idle_senders and not self._is_waking:
            wakeup = self._idle_senders.pop()
            if not wakeup.done():
                self._is_waking = True
                wakeup.set_result(None)

    async def _run_sender(self, connection: NodeConnection) -> None:
        try:
            while True:
                if not self.breaker.closed:
                    await self._probe(connection)
                elif self._queue:
                    await self._send_batch(connection)
                else:
                    self._idle_senders.append(wakeup := self._loop.create_future())
                    await wakeup
                    self._is_waking = False
        finally:
            await connection.close()

    async def _probe(self, connection: NodeConnection) -> None:
        """Fails what is queued, and pings the node. Any reply closes the breaker."""
        if unsent := self._take(len(self._queue)):
            self._on_results(unsent, [self.breaker.last_failure] * len(unsent), 0)
        with suppress(exceptions.RedisError, OSError), self.breaker:
            async with asyncio.timeout(REPLY_TIMEOUT):
                await connection.execute([("PING",)])
            return
        await connection.close()
        await anyio.sleep(_PROBE_INTERVAL)

    async def _send_batch(self, connection: NodeConnection) -> None:
        batch, started = self._take(_MAX_BATCH_SIZE), self._loop.time()
        if self._queue:
            self._wake_sender()
        # This is the outcome if `close` cancels the round trip.
        outcome: list[Any] | Exception = exceptions.ConnectionError("its primary has changed")
        try:
            with self.breaker:
                outcome = await self._execute(connection, batch)
        except Exception as error:
            # Not even an argument that cannot be packed may end the sender.
            outcome = error
            await connection.close()
        finally:
            results = outcome if isinstance(outcome, list) else [outcome] * len(batch)
            self._on_results(batch, results, self._loop.time() - started)

    async def _execute(self, connection: NodeConnection, batch: list[QueuedCommand]) -> list[Any]:
        commands: list[Command] = []
        positions = []
        for queued in batch:
            if queued.asking:
                commands.append(("ASKING",))
            positions.append(len(commands))
            commands.append(queued.command)
        wait = self._replica_wait
        async with asyncio.timeout(REPLY_TIMEOUT + (wait.timeout if wait else 0)):
            replies = await (
                wait.execute(self._node, connection, commands)
                if wait
                else connection.execute(commands)
            )
        return [replies[position] for position in positions]
