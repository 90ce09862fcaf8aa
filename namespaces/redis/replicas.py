"""Delays the reply to a write until replicas have it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from redis.exceptions import RedisError, ResponseError

from namespaces.redis.connection import Command, NodeConnection, first_key

# It works on any key, not on a board, so it does without the prelude that `Script` adds.
_TOUCH = (Path(__file__).parent.parent / "lua/replicas/touch.lua").read_text(encoding="utf-8")


class NotReplicated(RedisError):
    """The primary has the write, but too few replicas have confirmed it."""


class ReplicaWait(NamedTuple):
    replicas: int
    timeout: float

    async def execute(self, connection: NodeConnection, writes: Sequence[Command]) -> list[Any]:
        """Returns the replies to the writes. Those that replicas did not confirm become errors."""
        *replies, touched, confirmed = await connection.execute([*writes, *self._barrier(writes)])
        done = [w for w, r in zip(writes, replies, strict=True) if not isinstance(r, ResponseError)]
        if not any(map(first_key, done)):
            return replies
        if isinstance(touched, ResponseError):
            # The touched key has moved to another node, but the keys of other writes have not.
            touched, confirmed = await connection.execute(self._barrier(done))
        if isinstance(touched, ResponseError) or isinstance(confirmed, ResponseError):
            cause = touched if isinstance(touched, ResponseError) else confirmed
            error = NotReplicated(f"it could not wait for its replicas ({cause})")
        elif confirmed < self.replicas:
            error = NotReplicated(
                f"{confirmed} of the {self.replicas} replicas that redis.wait_for_replicas "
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
            ("WAIT", self.replicas, round(self.timeout * 1000)),
        ]
