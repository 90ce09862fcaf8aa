"""What an outside Redis's settings mean for the promise that acknowledged is on disk."""

from redis.exceptions import ResponseError

from blackboard.model.errors import SetupError, Unavailable
from namespaces.link import Link


async def inspect(link: Link) -> list[str]:
    """Refuses a Redis that cannot hold a board, and returns warnings about what it can lose."""
    try:
        info = dict(
            line.split(":", 1)
            for line in (await link.call("INFO")).decode().splitlines()
            if ":" in line
        )
    except Unavailable as error:
        cause = error.message.removesuffix(" Try again shortly.")
        raise SetupError(f"{cause} Check the address given with --redis.") from None
    if int(info["redis_version"].partition(".")[0]) < 7:
        raise SetupError(f"Redis {info['redis_version']} is too old. Use Redis 7+ or Valkey.")
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        raise SetupError(
            f"Redis has maxmemory-policy {policy}, so it would drop parts of a board when full. "
            "Set maxmemory-policy to noeviction."
        )
    if info.get("aof_enabled") == "0":
        return [
            "Redis has appendonly off: a crash loses every write since its last snapshot. "
            "Set appendonly yes and appendfsync always."
        ]
    return await _fsync_warnings(link)


async def _fsync_warnings(link: Link) -> list[str]:
    try:
        _, setting = await link.call("CONFIG", "GET", "appendfsync")
    except (ResponseError, ValueError):
        return [
            "Redis does not show its appendfsync setting. Unless that is always, "
            "a crash of its machine can lose acknowledged writes."
        ]
    if setting == b"always":
        return []
    lost = "the last second or two" if setting == b"everysec" else "about the last 30 seconds"
    return [
        f"Redis has appendfsync {setting.decode()}: a crash of its machine can lose {lost} "
        "of acknowledged writes. Set appendfsync always."
    ]
