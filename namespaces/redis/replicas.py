"""Delays the reply to a write until replicas have it."""

import logging
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from redis.exceptions import RedisError, ResponseError

from blackboard.model.settings import RedisSettings
from namespaces.redis.connection import Command, NodeConnection, first_key
from namespaces.redis.errors import is_denial, wait_denial
from namespaces.redis.topology import Topology
from namespaces.redis.urls import Node

logger = logging.getLogger("blackboard.redis")

RECONNECT_GRACE = 30
"""Seconds for which writes wait for a primary's last replica to return. Clients resend for 60."""
FAILOVER_GRACE = 5
"""Seconds for which writes wait for a replica to attach to a new primary."""

_INFO = ("INFO", "replication")
_REPLICATION_ID = re.compile(rb"master_replid:(\w+)")
# It works on any key, not on a board, so it does without the prelude that `Script` adds.
_TOUCH = (Path(__file__).parent.parent / "lua/replicas/touch.lua").read_text(encoding="utf-8")


class NotReplicated(RedisError):
    """The primary has the write, but too few replicas have confirmed it."""


@dataclass(slots=True)
class _Primary:
    expects_replica: bool
    alone_since: float | None = None


class ReplicaWait:
    """Waits for the configured number of replicas, or by default for one if the primary has any.

    By default each batch of writes also asks the primary for its replicas, in the same round trip.
    """

    def __init__(self, topology: Topology, settings: RedisSettings) -> None:
        self.timeout = settings.replica_timeout
        self._topology = topology
        self._is_fixed = settings.wait_for_replicas is not None
        self._replicas = settings.wait_for_replicas or 1
        self._primaries: dict[Node, _Primary] = {}
        self._replicated_ids: set[bytes] = set()
        """The primaries that were seen with a replica. A promotion or a restart changes the id."""

    async def execute(
        self, node: Node, connection: NodeConnection, writes: Sequence[Command]
    ) -> list[Any]:
        """Returns the replies to the writes. Those that replicas did not confirm become errors."""
        barrier = self._barrier(writes)
        if self._is_fixed:
            *replies, touched, confirmed = await connection.execute([*writes, *barrier])
        elif (primary := await self._primary(node)).expects_replica:
            *replies, touched, confirmed, info = await connection.execute(
                [*writes, *barrier, _INFO]
            )
            if not await self._expects_replica(node, primary, info):
                return replies
        else:
            *replies, info = await connection.execute([*writes, _INFO])
            if not await self._expects_replica(node, primary, info):
                return replies
            touched, confirmed = await connection.execute(barrier)
        done = [w for w, r in zip(writes, replies, strict=True) if not isinstance(r, ResponseError)]
        if not any(map(first_key, done)):
            return replies
        if isinstance(touched, ResponseError):
            # The touched key has moved to another node, but the keys of other writes have not.
            touched, confirmed = await connection.execute(self._barrier(done))
        error: Exception
        if isinstance(confirmed, ResponseError) and is_denial(confirmed):
            error = wait_denial(confirmed)
        elif isinstance(touched, ResponseError) or isinstance(confirmed, ResponseError):
            cause = touched if isinstance(touched, ResponseError) else confirmed
            error = NotReplicated(f"it could not wait for its replicas ({cause})")
        elif confirmed < self._replicas:
            error = NotReplicated(
                f"{confirmed} of the {self._replicas} replicas that redis.wait_for_replicas "
                f"asks for confirmed the write within {self.timeout:g} s"
            )
        else:
            return replies
        return [reply if isinstance(reply, ResponseError) else error for reply in replies]

    def _barrier(self, writes: Sequence[Command]) -> list[Command]:
        # WAIT covers everything up to this connection's last change. A resent write changes
        # nothing and only replays its reply, so without a touch it would not be waited for.
        key = next(filter(None, map(first_key, writes)), None)
        return [
            ("PING",) if key is None else ("EVAL", _TOUCH, 1, key),
            ("WAIT", self._replicas, round(self.timeout * 1000)),
        ]

    async def _primary(self, node: Node) -> _Primary:
        if node not in self._primaries:
            self._primaries.setdefault(node, _Primary(await self._topology.knows_replica_of(node)))
        return self._primaries[node]

    async def _expects_replica(self, node: Node, primary: _Primary, info: Any) -> bool:
        """Updates what is known of a primary from its reply to `_INFO`."""
        if not isinstance(info, bytes) or b"role:master" not in info:
            return primary.expects_replica
        replication_id = found[1] if (found := _REPLICATION_ID.search(info)) else b"unknown"
        # One that is not online is still loading its first copy, or is a backup tool.
        if b"state=online" in info:
            primary.expects_replica, primary.alone_since = True, None
            self._replicated_ids.add(replication_id)
        elif primary.expects_replica:
            primary.alone_since = primary.alone_since or time.monotonic()
            is_new = self._replicated_ids and replication_id not in self._replicated_ids
            grace = FAILOVER_GRACE if is_new else RECONNECT_GRACE
            is_overdue = time.monotonic() - primary.alone_since >= grace
            # A primary that is cut off also sees no replica, while one of them is being promoted.
            if is_overdue and await self._topology.is_undisputed(node) and primary.alone_since:
                primary.expects_replica, primary.alone_since = False, None
                logger.warning("Redis has no replica left. Writes continue without one.")
        return primary.expects_replica
