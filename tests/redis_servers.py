"""Real Redis deployments, as processes on loopback: one server, a Sentinel group, a cluster.

Each is a context manager with a `url`. `BLACKBOARD_REDIS_SERVER` chooses the program.
"""

import random
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import redis
from redis.crc import key_slot

from namespaces.embedded import find_redis_server
from namespaces.redis.keys import board_prefix

_DURABLE = ["appendonly yes", "appendfsync always", 'save ""', "repl-diskless-sync-delay 0"]
_used_ports = set()
_random = random.SystemRandom()
_program = cache(find_redis_server)


def free_port():
    """A port below the ephemeral range, so that it stays free across a restart."""
    while True:
        port = _random.randrange(12_000, 30_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            if port not in _used_ports:
                _used_ports.add(port)
                return port


def until(check, timeout=90):
    """Calls `check` until it returns a true value. Redis may be down meanwhile."""
    deadline = time.monotonic() + timeout
    while True:
        with suppress(redis.ConnectionError, redis.TimeoutError):
            if found := check():
                return found
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


class Redis:
    """One server. `lines` are lines of its config file; `{port}` is replaced by its port."""

    def __init__(self, folder, *lines, sentinel=False, **client_options):
        self.folder, self.port = Path(folder), free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"redis://{self.address}"
        self.folder.mkdir(parents=True, exist_ok=True)
        self._arguments = ["--sentinel"] if sentinel else []
        config = ["bind 127.0.0.1", "port {port}", *([] if sentinel else _DURABLE), *lines]
        (self.folder / "redis.conf").write_text("\n".join(config).replace("{port}", str(self.port)))
        scheme = "rediss" if "ssl_ca_certs" in client_options else "redis"
        self.client = redis.Redis.from_url(
            f"{scheme}://{self.address}", socket_timeout=30, protocol=2, **client_options
        )

    def __call__(self, *command):
        return self.client.execute_command(*command)

    def start(self):
        with (self.folder / "redis.log").open("ab") as log:
            self.process = subprocess.Popen(
                [_program(), self.folder.absolute() / "redis.conf", *self._arguments],
                cwd=self.folder,
                env={"LC_ALL": "C"},
                stdout=log,
                stderr=log,
            )
        until(self._is_ready)
        return self

    def _is_ready(self):
        assert self.process.poll() is None, (self.folder / "redis.log").read_text()
        return self.client.ping()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def replicas_online(self):
        info = self.client.info("replication")
        return sum(info[f"slave{n}"]["state"] == "online" for n in range(info["connected_slaves"]))

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        self.client.close()


class _Deployment(ExitStack):
    def __enter__(self):
        try:
            self._build()
        except BaseException:
            self.close()
            raise
        return self


class Sentinels(_Deployment):
    """A primary, its replicas, and three sentinels."""

    def __init__(self, folder, replicas=2):
        super().__init__()
        self._folder, self._replicas = Path(folder), replicas

    def _build(self):
        first = self.enter_context(Redis(self._folder / "node0"))
        self.nodes = [first] + [
            self.enter_context(
                Redis(self._folder / f"node{n}", f"replicaof 127.0.0.1 {first.port}")
            )
            for n in range(1, self._replicas + 1)
        ]
        until(lambda: first.replicas_online() == self._replicas)
        lines = [
            f"sentinel monitor boards 127.0.0.1 {first.port} 2",
            "sentinel down-after-milliseconds boards 1500",
            "sentinel failover-timeout boards 3000",
        ]
        self.sentinels = [
            self.enter_context(Redis(self._folder / f"sentinel{n}", *lines, sentinel=True))
            for n in range(3)
        ]
        self.url = f"redis+sentinel://{','.join(s.address for s in self.sentinels)}/boards"
        until(lambda: all(map(self._has_discovered_all, self.sentinels)))

    def _has_discovered_all(self, sentinel):
        known = sentinel.client.info("sentinel")["master0"]
        return (known["slaves"], known["sentinels"]) == (self._replicas, 3)

    @property
    def primary(self):
        """The node that the last sentinel names."""
        address = self.sentinels[-1].client.info("sentinel")["master0"]["address"]
        return next(node for node in self.nodes if node.address == address)


class Cluster(_Deployment):
    """Three primaries, with or without a replica each."""

    def __init__(self, folder, replicated=False):
        super().__init__()
        self._folder, self._replicated = Path(folder), replicated

    def _build(self):
        self.nodes, buses = [], [free_port() for _ in range(6 if self._replicated else 3)]
        for n, bus in enumerate(buses):
            lines = [
                "cluster-enabled yes",
                f"cluster-port {bus}",
                "cluster-node-timeout 3000",
                "cluster-require-full-coverage no",
                "cluster-allow-replica-migration no",
            ]
            node = self.enter_context(Redis(self._folder / f"node{n}", *lines))
            node.id = node("CLUSTER", "MYID").decode()
            node("CLUSTER", "SET-CONFIG-EPOCH", n + 1)
            if n < 3:
                node("CLUSTER", "ADDSLOTSRANGE", 16384 * n // 3, 16384 * (n + 1) // 3 - 1)
            for other, other_bus in zip(self.nodes, buses, strict=False):
                node("CLUSTER", "MEET", "127.0.0.1", other.port, other_bus)
            self.nodes.append(node)
        self.primaries = self.nodes[:3]
        until(lambda: all(map(self._is_up, self.nodes)))
        for primary, replica in zip(self.primaries, self.nodes[3:], strict=False):
            replica("CLUSTER", "REPLICATE", primary.id)
        until(lambda: not self._replicated or all(p.replicas_online() for p in self.primaries))
        self.url = f"redis+cluster://{','.join(node.address for node in self.nodes[:2])}"

    def _is_up(self, node):
        info, known = node("CLUSTER", "INFO"), node("CLUSTER", "NODES").decode()
        is_complete = b"cluster_state:ok" in info and b"cluster_slots_assigned:16384" in info
        return is_complete and all(other.id in known for other in self.nodes)

    def owner(self, board):
        slot = key_slot(board_prefix(board).encode())
        live_node = next(node for node in self.nodes if node.process.poll() is None)
        ranges = live_node("CLUSTER", "SLOTS")
        port = next(owner[1] for start, end, owner, *_ in ranges if start <= slot <= end)
        return next(node for node in self.nodes if node.port == port)

    def move(self, board, after_each_key=lambda: None):
        """Moves a board's slot to the next primary, one key at a time, as a reshard does."""
        slot, source = key_slot(board_prefix(board).encode()), self.owner(board)
        target = self.primaries[(self.primaries.index(source) + 1) % 3]
        target("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
        source("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)
        while keys := source("CLUSTER", "GETKEYSINSLOT", slot, 1):
            source("MIGRATE", "127.0.0.1", target.port, "", 0, 30_000, "KEYS", *keys)
            after_each_key()
        for node in dict.fromkeys([target, source, *self.primaries]):
            node("CLUSTER", "SETSLOT", slot, "NODE", target.id)
