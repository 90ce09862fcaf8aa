"""Which node a command goes to: the only one, the sentinels' primary, or its slot's owner."""

import asyncio
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from redis import exceptions
from redis.crc import key_slot

from namespaces.redis.connection import Command, NodeConnection
from namespaces.redis.urls import Node, RedisUrl

_ANSWER_SECONDS = 2


class Route:
    """One Redis, by TCP, TLS or a Unix socket."""

    can_change = False

    def __init__(self, url: RedisUrl) -> None:
        self.url = url
        self.primaries: list[Node] = [] if self.can_change else [""]

    def node_for(self, command: Command) -> Node | None:
        """None until the nodes have been discovered."""
        return self.primaries[0] if self.primaries else None

    def lane(self, node: Node) -> NodeConnection:
        return NodeConnection(self.url.connection(node), primary_only=self.url.kind == "sentinel")

    def moved(self, slot: int, node: Node) -> None:
        """Notes a redirection."""

    async def discover(self, *, in_doubt: bool = False) -> None:
        """Brings `primaries` up to date. `in_doubt` asks somebody else than last time."""

    async def close(self) -> None:
        """Drops the connection that discovery uses."""


class _Informants:
    """Those who know the primaries. The same one is asked for as long as it answers."""

    def __init__(self, url: RedisUrl) -> None:
        self._url = url
        self._nodes = deque(url.seeds)
        self._lane: NodeConnection | None = None

    @property
    def current(self) -> Node:
        return self._nodes[0]

    def know(self, nodes: Iterable[Node]) -> None:
        others = dict.fromkeys([*nodes, *self._url.seeds])
        kept = [self.current, *(node for node in list(self._nodes)[1:] if node in others)]
        self._nodes = deque(dict.fromkeys([*kept, *others]))

    async def ask(self, command: Command, *, in_doubt: bool, unknown: str) -> Any:
        """The first answer that is not empty. Raises `RedisError`."""
        if in_doubt:
            await self._turn_to_next()
        cause = ""
        for _ in range(len(self._nodes)):
            self._lane = self._lane or NodeConnection(
                self._url.connection(self.current, to_sentinel=self._url.kind == "sentinel")
            )
            try:
                async with asyncio.timeout(_ANSWER_SECONDS):
                    if answer := await self._lane.ask(*command):
                        return answer
                cause = f"{self.current} {unknown}"
            except (exceptions.RedisError, OSError) as error:
                cause = f"{self.current}: {str(error) or 'it did not answer in time'}"
            await self._turn_to_next()
        raise exceptions.ConnectionError(cause)

    async def _turn_to_next(self) -> None:
        await self.close()
        self._nodes.rotate(-1)

    async def close(self) -> None:
        if self._lane is not None:
            await self._lane.close()
            self._lane = None


class _Discovered(Route):
    can_change = True

    def __init__(self, url: RedisUrl) -> None:
        super().__init__(url)
        self._informants = _Informants(url)

    async def close(self) -> None:
        await self._informants.close()


class _Sentinel(_Discovered):
    async def discover(self, *, in_doubt: bool = False) -> None:
        host, port = await self._informants.ask(
            ("SENTINEL", "GET-MASTER-ADDR-BY-NAME", self.url.service),
            in_doubt=in_doubt,
            unknown=f"knows no primary named {self.url.service!r}",
        )
        self.primaries = [f"{host.decode()}:{port.decode()}"]


class _Cluster(_Discovered):
    def __init__(self, url: RedisUrl) -> None:
        super().__init__(url)
        self._starts: list[int] = []
        self._owners: list[Node] = []
        self._moved: dict[int, Node] = {}

    def node_for(self, command: Command) -> Node | None:
        key = key_in(command)
        if key is None or not self._owners:
            return super().node_for(command)
        slot = _slot_of(key)
        # A wrong guess, as for a slot that nobody serves, is put right by the node's answer.
        return self._moved.get(slot) or self._owners[bisect_right(self._starts, slot) - 1]

    def moved(self, slot: int, node: Node) -> None:
        self._moved[slot] = node

    async def discover(self, *, in_doubt: bool = False) -> None:
        ranges = await self._informants.ask(
            ("CLUSTER", "SLOTS"), in_doubt=in_doubt, unknown="is in a cluster that has no slots"
        )
        asked = self._informants.current.rpartition(":")[0]
        served = sorted(
            (start, [f"{(node[0] or b'').decode() or asked}:{node[1]}" for node in nodes])
            for start, _, *nodes in ranges
        )
        self._starts = [start for start, _ in served]
        self._owners = [nodes[0] for _, nodes in served]
        self._moved = {}
        self.primaries = sorted(set(self._owners))
        self._informants.know(node for _, nodes in served for node in nodes)


def key_in(command: Command) -> str | None:
    """The command's first key. All of ours start alike, and none comes after the fourth word."""
    return next((w for w in command[1:4] if isinstance(w, str) and w.startswith("bb:{")), None)


@lru_cache(maxsize=65_536)
def _slot_of(key: str) -> int:
    return key_slot(key.encode())


def route_to(url: RedisUrl) -> Route:
    return {"direct": Route, "sentinel": _Sentinel, "cluster": _Cluster}[url.kind](url)
