"""All that a round runs, on loopback: Redis, two gateways, two controllers and two workers."""

import secrets
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import anyio
from anyio.to_thread import run_sync
from redis import ResponseError

from blackboard import connect
from namespaces.redis.keys import board_prefix
from tests.faults.history import Journal
from tests.faults.outside import Outside, listening
from tests.faults.processes import Process, Server
from tests.faults.worker import work
from tests.proxy import Proxy
from tests.redises import Cluster, Redis, Sentinels, until

BOARD = "faults"
TOPOLOGIES = {
    "single": Redis,
    "sentinel": Sentinels,
    "cluster": lambda folder: Cluster(folder, replicated=True),
}
_CONFIG = """
[redis]
wait_for_replicas = {replicas}
[dispatch]
cooldown = 0.2
backoff = 0.05
max_backoff = 0.5
"""


class Wire(Proxy):
    """A proxy that can also hold back all that it carries, and deliver it late."""

    def __init__(self, port):
        super().__init__(port)
        self.stall_at = None
        """It stalls by itself at the next request that holds these bytes."""
        self.stalled = None

    def stall(self):
        self.stall_at, self.stalled = None, anyio.Event()

    def flow(self):
        if self.stalled is not None:
            self.stalled.set()
        self.stall_at = self.stalled = None

    async def _copy(self, source, target, scope, is_reply):
        await super()._copy(_Gated(self, source, is_reply), target, scope, is_reply)


class _Gated:
    def __init__(self, wire, source, is_reply):
        self._wire, self._source, self._is_reply = wire, source, is_reply

    def __aiter__(self):
        return self

    async def __anext__(self):
        data, wire = await anext(self._source), self._wire
        if not self._is_reply and wire.stall_at is not None and wire.stall_at in data:
            wire.stall()
        if wire.stalled is not None:
            await wire.stalled.wait()
        return data


class Stack:
    """A daemon's `wire` leads to a single Redis, and a gateway's `front` leads clients to it."""

    def __init__(self, folder, redis, exits):
        self.folder, self.redis, self._exits = folder, redis, exits
        self.token = secrets.token_hex(16)
        self.journal = Journal(folder / "calls.jsonl")
        self.outside = Outside()
        self.gateways, self.controllers, self.workers = [], [], []

    @property
    def daemons(self):
        return self.gateways + self.controllers

    @property
    def primary(self):
        """The Redis that has the board."""
        if isinstance(self.redis, Cluster):
            return self.redis.owner(BOARD)
        return self.redis.primary if isinstance(self.redis, Sentinels) else self.redis

    async def commits(self):
        """How many turns controllers have committed."""

        def look():
            # A cluster redirects the read while the board is moving.
            with suppress(ResponseError):
                return [int(self.primary("HGET", board_prefix(BOARD) + "meta", "commits") or 0)]

        return (await run_sync(until, look))[0]

    def connect(self, url, name=None, board=BOARD):
        return connect(board, name=name, url=url, token=self.token)

    async def _wire_to(self, port):
        wire = Wire(port)
        wire.address = f"127.0.0.1:{await self._exits.enter_async_context(listening(wire.carry))}"
        wire.url = f"http://{wire.address}"
        return wire

    async def _start(self, without):
        token_file = self.folder / "token"
        token_file.write_text(self.token)
        is_single = isinstance(self.redis, Redis)
        config = self.folder / "config.toml"
        waits = not is_single and without != "replica waiting"
        config.write_text(_CONFIG.format(replicas=int(waits)))
        shared = ["--config", config, "--admin-token-file", token_file]
        shared += ["--metrics-token-file", token_file]
        for role, daemons in (("gateway", self.gateways), ("controller", self.controllers)):
            for number in range(2):
                wire = await self._wire_to(self.redis.port) if is_single else None
                url = f"redis://{wire.address}" if wire else self.redis.url
                arguments = ["--role", role, "--redis", url, *shared]
                daemons.append(
                    daemon := Server(self.folder / f"{role}{number}", arguments, without)
                )
                daemon.wire = wire
                await daemon.restart()
        port = await self._exits.enter_async_context(listening(self.outside.serve))
        for number, gateway in enumerate(self.gateways):
            gateway.front = await self._wire_to(gateway.port)
            connecting = {"board": BOARD, "url": gateway.front.url, "token": self.token}
            log = self.folder / f"worker{number}.log"
            self.workers.append(Process(log, work, self.journal, port, connecting))
        self.reader_wires = [await self._wire_to(self.gateways[at].port) for at in (0, 0, 1)]
        self.revive_workers()

    def revive_workers(self):
        """A worker ends if its gateway is away when it starts, so this is done again and again."""
        for worker in self.workers:
            if not worker.is_alive:
                worker.start()

    def _kill(self):
        for process in self.workers + self.daemons:
            process.kill()


@asynccontextmanager
async def running_stack(folder, topology, without=None):
    """`without` names a safeguard to leave out: one of `altering.EDITS`, or replica waiting."""
    async with AsyncExitStack() as exits:
        redis = exits.enter_context(TOPOLOGIES[topology](folder / "redis"))
        stack = Stack(folder, redis, exits)
        try:
            await stack._start(without)
            yield stack
        finally:
            stack._kill()
