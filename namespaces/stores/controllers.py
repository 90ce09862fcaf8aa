"""The list of live controllers, from which each computes its share of the boards."""

from contextlib import AbstractContextManager

from namespaces.redis.client import RedisClient
from namespaces.redis.keys import NOTIFICATIONS
from namespaces.redis.notifications import Watch
from namespaces.redis.scripts import Script
from namespaces.stores.leases import micros

_PREFIX = "bb:{controllers}:"
_HEARTBEAT = Script("controller/heartbeat")


async def heartbeat(redis: RedisClient, id: str, seconds: float) -> list[str]:
    """Marks a controller as live for `seconds`, and returns the ids of all live ones."""
    return await _register(redis, id, micros(seconds))


async def leave(redis: RedisClient, id: str) -> None:
    await _register(redis, id, 0)
    await redis.call("PUBLISH", NOTIFICATIONS, _PREFIX)


def watch(redis: RedisClient, *also: str) -> AbstractContextManager[Watch]:
    """Watches for a controller that leaves."""
    return redis.notifications.watch([_PREFIX, *also])


async def _register(redis: RedisClient, id: str, ttl: int) -> list[str]:
    members = await redis.run(_HEARTBEAT, [_PREFIX + key for key in _HEARTBEAT.keys], [id, ttl])
    return sorted(member.decode().partition(" ")[2] for member in members)
