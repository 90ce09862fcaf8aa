"""Finds the node for a command: the only one, the Sentinel primary, or the owner of its slot."""

import asyncio
import random
from functools import lru_cache
from typing import Any

from redis import exceptions
from redis.asyncio import ConnectionPool, Redis
from redis.asyncio.cluster import ClusterNode, NodesManager
from redis.asyncio.sentinel import Sentinel
from redis.cluster import PRIMARY
from redis.crc import key_slot

from namespaces.redis.connection import Command, NodeConnection, first_key
from namespaces.redis.urls import Node, RedisUrl

_TIMEOUTS: dict[str, Any] = {"socket_timeout": 2, "socket_connect_timeout": 2}
"""For discovery, which then asks the next node."""


class Topology:
    """A single Redis, reached by TCP, TLS or a Unix socket. Subclasses discover their nodes."""

    def __init__(self, url: RedisUrl) -> None:
        self.url = url
        self.primaries: list[Node] = [""] if url.kind == "direct" else []

    def node_for(self, command: Command) -> Node | None:
        """Returns None until the nodes have been discovered."""
        return self.primaries[0] if self.primaries else None

    def connection(self, node: Node) -> NodeConnection:
        return NodeConnection(self.url.connection(node), primary_only=self.url.kind == "sentinel")

    async def refresh(self, *, after_error: bool) -> None:
        """Updates `primaries`, or raises `RedisError`. `after_error` says that they look stale."""

    async def knows_replica_of(self, node: Node) -> bool:
        """Whether discovery has found a replica of this primary, connected to it or not."""
        return False

    async def is_undisputed(self, node: Node) -> bool:
        """Whether no other node can be taking this primary's place.

        A primary that is cut off from its cluster stops accepting writes by itself.
        """
        return True

    async def close(self) -> None:
        """Closes the connections that discovery uses."""


class _SentinelClient(Redis):
    def __repr__(self) -> str:
        # Discovery errors quote this, and redis-py's own includes the password in 6.4 and 7.0.
        return "{host}:{port}".format_map(self.connection_pool.connection_kwargs)


class _SentinelTopology(Topology):
    def __init__(self, url: RedisUrl) -> None:
        super().__init__(url)
        self._sentinel = Sentinel([])
        options = (url.connection_options(seed, to_sentinel=True) | _TIMEOUTS for seed in url.seeds)
        self._sentinel.sentinels = [
            _SentinelClient.from_pool(ConnectionPool(**each)) for each in options
        ]

    async def refresh(self, *, after_error: bool) -> None:
        if after_error:
            # redis-py keeps to the first sentinel that answers, which may have missed a failover.
            self._sentinel.sentinels.append(self._sentinel.sentinels.pop(0))
        host, port = await self._sentinel.discover_master(self.url.service)
        self.primaries = [f"{host}:{port}"]

    async def knows_replica_of(self, node: Node) -> bool:
        return any(state["num-slaves"] for state in await self._states())

    async def is_undisputed(self, node: Node) -> bool:
        named = ["{ip}:{port}".format_map(s) for s in await self._states() if not s["is_sdown"]]
        return named.count(node) > len(self.url.seeds) / 2

    async def _states(self) -> list[dict[str, Any]]:
        """What each sentinel that answers knows of the primary."""
        asked = (sentinel.sentinel_masters() for sentinel in self._sentinel.sentinels)
        answers = await asyncio.gather(*asked, return_exceptions=True)
        service = self.url.service
        return [each[service] for each in answers if isinstance(each, dict) and service in each]

    async def close(self) -> None:
        for client in self._sentinel.sentinels:
            await client.aclose()


class _ClusterTopology(Topology):
    def __init__(self, url: RedisUrl) -> None:
        super().__init__(url)
        seeds = [url.connection_options(seed) | _TIMEOUTS for seed in url.seeds]
        for seed in seeds:
            seed["host"] = _keep_name(seed["host"])
        self._seeds = [ClusterNode(**seed) for seed in seeds]
        self._manager = NodesManager(
            self._seeds,
            require_full_coverage=False,
            connection_kwargs=url.connection_options() | _TIMEOUTS,
            dynamic_startup_nodes=False,
            address_remap=lambda address: (_keep_name(address[0]), address[1]),
        )

    def node_for(self, command: Command) -> Node | None:
        if (key := first_key(command)) and (nodes := self._manager.slots_cache.get(_slot(key))):
            return nodes[0].name
        # For a slot that no node is known to serve, any node's reply says what is wrong.
        return super().node_for(command)

    async def refresh(self, *, after_error: bool) -> None:
        # Ask in random order: the seeds may be gone, and any one node may have a stale view.
        nodes = [*self._seeds, *self._manager.nodes_cache.values()]
        random.shuffle(nodes)
        self._manager.startup_nodes = {node.name: node for node in nodes}
        try:
            await self._manager.initialize()
        except exceptions.RedisClusterException as error:
            raise exceptions.ConnectionError(error.__cause__ or error) from error
        except IndexError as error:  # How redis-py fails when there is no primary.
            raise exceptions.ConnectionError("the cluster has no slots") from error
        self.primaries = sorted(n.name for n in self._manager.get_nodes_by_server_type(PRIMARY))

    async def knows_replica_of(self, node: Node) -> bool:
        return any(
            shard[0].name == node and shard[1:] for shard in self._manager.slots_cache.values()
        )

    async def close(self) -> None:
        for node in [*self._seeds, *self._manager.nodes_cache.values()]:
            await node.disconnect()


def _keep_name(host: str) -> str:
    """redis-py replaces exactly "localhost" with an address, which a certificate may not name."""
    return "LOCALHOST" if host == "localhost" else host


@lru_cache(maxsize=65_536)
def _slot(key: str) -> int:
    return key_slot(key.encode())


def topology_for(url: RedisUrl) -> Topology:
    kinds = {"direct": Topology, "sentinel": _SentinelTopology, "cluster": _ClusterTopology}
    return kinds[url.kind](url)
