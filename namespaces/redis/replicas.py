"""Holding back the answer to a write until replicas have it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from redis.exceptions import RedisError, ResponseError

from namespaces.redis.connection import Command, NodeConnection
from namespaces.redis.topology import key_in

# It works on any key, not on a board, and so goes without the frame that `Script` adds.
_TOUCH = (Path(__file__).parent.parent / "lua/replicas/touch.lua").read_text(encoding="utf-8")


class Unconfirmed(RedisError):
    """The primary has the write, and too few replicas are known to."""


class Replicas(NamedTuple):
    wanted: int
    timeout: float

    async def exchange(self, lane: NodeConnection, writes: Sequence[Command]) -> list[Any]:
        """The replies to the writes. Those that replicas did not confirm become errors."""
        replies = await lane.exchange([*writes, *self._barrier(writes)])
        *replies, touched, confirmed = replies
        done = [w for w, r in zip(writes, replies, strict=True) if not isinstance(r, ResponseError)]
        if not any(map(key_in, done)):
            return replies
        if isinstance(touched, ResponseError):
            # The key that was touched has moved to another node, and others have not.
            touched, confirmed = await lane.exchange(self._barrier(done))
        if isinstance(touched, ResponseError) or isinstance(confirmed, ResponseError):
            cause = touched if isinstance(touched, ResponseError) else confirmed
            fault = Unconfirmed(f"it could not wait for its replicas ({cause})")
        elif confirmed < self.wanted:
            fault = Unconfirmed(
                f"{confirmed} of the {self.wanted} replicas that redis.wait_for_replicas asks for "
                f"confirmed the write within {self.timeout:g} s"
            )
        else:
            return replies
        return [reply if isinstance(reply, ResponseError) else fault for reply in replies]

    def _barrier(self, writes: Sequence[Command]) -> list[Command]:
        # WAIT covers all that precedes this connection's last change. A resent write changes
        # nothing and only replays its answer, so without a touch it would not be waited for.
        key = next(filter(None, map(key_in, writes)), None)
        return [
            ("PING",) if key is None else ("EVAL", _TOUCH, 1, key),
            ("WAIT", self.wanted, round(self.timeout * 1000)),
        ]
