"""A round's processes, on loopback: Redis, two gateways, two controllers and two workers."""

import secrets
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import anyio
from anyio.to_thread import run_sync
from redis import ResponseError

from blackboard import connect
from namespaces.redis.keys import board_prefix
from tests.faults.destination import Destination, listening
from tests.faults.history import Journal
from tests.faults.processes import DaemonProcess, RestartableProcess
from tests.faults.worker import work
from tests.proxy import Proxy
from tests.redis_servers import Cluster, Redis, Sentinels, until

BOARD = "faults"
TOPOLOGIES = {
    "single": Redis,
    "sentinel": Sentinels,
    "cluster": lambda folder: Cluster(folder, replicated=True),
}
_CONFIG = """
[redis]
{redis}
[dispatch]
cooldown = 0.2
backoff = 0.05
max_backoff = 0.5
"""


class StallingProxy(Proxy):
    """A proxy that can also hold back all its traffic, and deliver it late."""

    def __init__(self, port):
        super().__init__(port)
        self.stall_at = None
        """It stalls by itself at the next request that contains all of these byte strings."""
        self.stalled = None

    def stall(self):
        self.stall_at, self.stalled = None, anyio.Event()

    def resume(self):
        if self.stalled is not None:
            self.stalled.set()
        self.stall_at = self.stalled = None

    async def _copy(self, source, target, scope, is_reply):
        await super()._copy(_StallingStream(self, source, is_reply), target, scope, is_reply)


class _StallingStream:
    def __init__(self, proxy, source, is_reply):
        self._proxy, self._source, self._is_reply = proxy, source, is_reply

    def __aiter__(self):
        return self

    async def __anext__(self):
        data, proxy = await anext(self._source), self._proxy
        if not self._is_reply and proxy.stall_at and all(each in data for each in proxy.stall_at):
            proxy.stall()
        if proxy.stalled is not None:
            await proxy.stalled.wait()
        return data


class FaultStack:
    """Clients reach a gateway by its `client_proxy`. A single Redis is behind `redis_proxy`."""

    def __init__(self, folder, redis, exit_stack):
        self.folder, self.redis, self._exit_stack = folder, redis, exit_stack
        self.token = secrets.token_hex(16)
        self.journal = Journal(folder / "calls.jsonl")
        self.destination = Destination()
        self.busy_boards = [BOARD]
        self.gateways, self.controllers, self.workers = [], [], []

    @property
    def daemons(self):
        return self.gateways + self.controllers

    @property
    def primary(self):
        """The Redis that has the board."""
        return self._primary_of(BOARD)

    def _primary_of(self, board):
        if isinstance(self.redis, Cluster):
            return self.redis.owner(board)
        return self.redis.primary if isinstance(self.redis, Sentinels) else self.redis

    async def commits(self, board):
        """How many turns controllers have committed."""

        def check():
            # A cluster redirects the read while the board is moving.
            with suppress(ResponseError):
                meta = board_prefix(board) + "meta"
                return [int(self._primary_of(board)("HGET", meta, "commits") or 0)]

        return (await run_sync(until, check))[0]

    def contents(self):
        """Each of the board's keys, with all that it holds as text."""
        client = self.primary.client
        readers = {
            b"hash": client.hgetall,
            b"stream": client.xrange,
            b"list": lambda key: client.lrange(key, 0, -1),
            b"zset": lambda key: client.zrange(key, 0, -1),
        }
        keys = client.keys(board_prefix(BOARD) + "*")
        return {key.decode(): repr(readers.get(client.type(key), client.get)(key)) for key in keys}

    def connect(self, url, name=None, board=BOARD):
        return connect(board, name=name, url=url, token=self.token)

    async def _proxy_to(self, port):
        proxy = StallingProxy(port)
        proxy.address = (
            f"127.0.0.1:{await self._exit_stack.enter_async_context(listening(proxy.carry))}"
        )
        proxy.url = f"http://{proxy.address}"
        return proxy

    async def _start(self, without):
        token_file = self.folder / "token"
        token_file.write_text(self.token)
        is_single = isinstance(self.redis, Redis)
        config = self.folder / "config.toml"
        redis = "wait_for_replicas = 0" if without == "replica waiting" else ""
        config.write_text(_CONFIG.format(redis=redis))
        shared = ["--config", config, "--admin-token-file", token_file]
        shared += ["--metrics-token-file", token_file]
        for role, daemons in (("gateway", self.gateways), ("controller", self.controllers)):
            for number in range(2):
                proxy = await self._proxy_to(self.redis.port) if is_single else None
                url = f"redis://{proxy.address}" if proxy else self.redis.url
                arguments = ["--role", role, "--redis", url, *shared]
                daemons.append(
                    daemon := DaemonProcess(self.folder / f"{role}{number}", arguments, without)
                )
                daemon.redis_proxy = proxy
                await daemon.restart()
        port = await self._exit_stack.enter_async_context(listening(self.destination.serve))
        for number, gateway in enumerate(self.gateways):
            gateway.client_proxy = await self._proxy_to(gateway.port)
            agent_options = {"board": BOARD, "url": gateway.client_proxy.url, "token": self.token}
            log = self.folder / f"worker{number}.log"
            self.workers.append(RestartableProcess(log, work, self.journal, port, agent_options))
        self.reader_proxies = [await self._proxy_to(self.gateways[n].port) for n in (0, 0, 1)]
        self.restart_dead_workers()

    def restart_dead_workers(self):
        """A worker exits if its gateway is down when it starts, so call this repeatedly."""
        for worker in self.workers:
            if not worker.is_alive:
                worker.start()

    def _kill(self):
        for process in self.workers + self.daemons:
            process.kill()


@asynccontextmanager
async def running_stack(folder, topology, without=None):
    """`without` names a safeguard to leave out: one of `safeguards.EDITS`, or replica waiting."""
    async with AsyncExitStack() as exit_stack:
        redis = exit_stack.enter_context(TOPOLOGIES[topology](folder / "redis"))
        stack = FaultStack(folder, redis, exit_stack)
        try:
            await stack._start(without)
            yield stack
        finally:
            stack._kill()
