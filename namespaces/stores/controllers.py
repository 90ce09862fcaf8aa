"""The list of living controllers, by which they share out the boards."""

from contextlib import AbstractContextManager

from namespaces.redis.client import RedisClient
from namespaces.redis.keys import NOTIFICATIONS
from namespaces.redis.notifications import Watch
from namespaces.redis.scripts import Script
from namespaces.stores.leases import micros

_PREFIX = "bb:{controllers}:"
_ATTEND = Script("controller/attend")


async def heartbeat(redis: RedisClient, id: str, seconds: float) -> list[str]:
    """Has `id` count as alive for so long, and gives all who do."""
    return await _enter(redis, id, micros(seconds))


async def leave(redis: RedisClient, id: str) -> None:
    await _enter(redis, id, 0)
    await redis.call("PUBLISH", NOTIFICATIONS, _PREFIX)


def watch(redis: RedisClient, *also: str) -> AbstractContextManager[Watch]:
    """Watches for a controller that leaves."""
    return redis.notifications.watch([_PREFIX, *also])


async def _enter(redis: RedisClient, id: str, life: int) -> list[str]:
    members = await redis.run(_ATTEND, [_PREFIX + key for key in _ATTEND.keys], [id, life])
    return sorted(member.decode().partition(" ")[2] for member in members)
