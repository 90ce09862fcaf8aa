"""Checks whether an external Redis's settings keep acknowledged writes safe."""

from typing import Any

from redis.exceptions import ResponseError

from blackboard.model.errors import SetupError, Unavailable
from namespaces.redis.client import RedisClient
from namespaces.redis.keys import BOARDS, NOTIFICATIONS
from namespaces.redis.urls import Node

ACL_RULES = "~bb:* &bb:* +@all -@dangerous +info +config|get +bgrewriteaof"
"""The permissions that Blackboard's Redis user needs."""

_Info = dict[str, str]


async def inspect(client: RedisClient) -> list[str]:
    """Returns warnings about what this Redis can lose. Raises `SetupError` if it is unusable."""
    try:
        infos = await _read_infos(client)
        for node, info in infos.items():
            _require_usable(client, _name(node), info)
        await client.call("EXISTS", BOARDS)
        await client.call("PUBLISH", NOTIFICATIONS, "")
        fsyncs = await _read_fsync_settings(client)
    except Unavailable as error:
        cause = error.message.removesuffix(" Try again shortly.")
        raise SetupError(f"{cause} Check the URL given with --redis.") from None
    except ResponseError as error:
        raise SetupError(
            f"Redis refused a command: {str(error).rstrip('.')}. "
            f"Give Blackboard's user these ACL rules: {ACL_RULES}"
        ) from None
    warnings = (
        warning
        for node, info in infos.items()
        for warning in (
            _disk_warning(_name(node), info, fsyncs.get(node)),
            _replica_warning(_name(node), info, client.settings.wait_for_replicas),
            _memory_warning(_name(node), info),
        )
    )
    return [warning for warning in warnings if warning]


async def _read_infos(client: RedisClient) -> dict[Node, _Info]:
    return {
        node: dict(line.split(":", 1) for line in text.decode().splitlines() if ":" in line)
        for node, text in (await client.call_primaries("INFO")).items()
    }


def _name(node: Node) -> str:
    return f"Redis at {node}" if node else "Redis"


def _require_usable(client: RedisClient, name: str, info: _Info) -> None:
    if int(info["redis_version"].partition(".")[0]) < 7:
        raise SetupError(f"{name} is too old: {info['redis_version']}. Use Redis 7+ or Valkey.")
    mode = info.get("redis_mode") or info.get("server_mode")
    if mode == "sentinel":
        raise SetupError(f"{name} is a sentinel. Give the URL as redis+sentinel://HOSTS/NAME.")
    if mode == "cluster" and client.topology.url.kind != "cluster":
        raise SetupError(f"{name} is part of a cluster. Give the URL as redis+cluster://.")
    if info.get("role") == "slave":
        raise SetupError(f"{name} is a replica. Give the URL of its primary, or of the sentinels.")
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        raise SetupError(
            f"{name} has maxmemory-policy {policy}, so it would drop parts of a board when full. "
            "Set maxmemory-policy to noeviction."
        )


async def _read_fsync_settings(client: RedisClient) -> dict[Node, str]:
    try:
        settings: dict[Node, Any] = await client.call_primaries("CONFIG", "GET", "appendfsync")
    except ResponseError:
        return {}
    return {node: pair[1].decode() for node, pair in settings.items() if pair}


def _disk_warning(name: str, info: _Info, fsync: str | None) -> str | None:
    if info.get("aof_enabled") == "0":
        return (
            f"{name} has appendonly off: a crash loses every write since its last snapshot. "
            "Set appendonly yes and appendfsync always."
        )
    if fsync is None:
        return (
            f"{name} does not show its appendfsync setting. Unless that is always, "
            "a crash of its machine can lose acknowledged writes."
        )
    if fsync == "always":
        return None
    lost = "the last second or two" if fsync == "everysec" else "about the last 30 seconds"
    return (
        f"{name} has appendfsync {fsync}: a crash of its machine can lose {lost} "
        "of acknowledged writes. Set appendfsync always."
    )


def _replica_warning(name: str, info: _Info, required: int) -> str | None:
    replicas = int(info.get("connected_slaves", 0))
    if replicas < required:
        return (
            f"{name} has {replicas} replicas, and redis.wait_for_replicas is {required}, "
            "so no write is acknowledged. Start more replicas, or lower the setting."
        )
    if replicas and not required:
        return (
            f"{name} has replicas, but writes do not wait for them: a failover can lose the last "
            "acknowledged writes. Set wait_for_replicas under [redis] in the config file."
        )
    return None


def _memory_warning(name: str, info: _Info) -> str | None:
    used, limit = int(info.get("used_memory", 0)), int(info.get("maxmemory", 0))
    if not limit or used < 0.9 * limit:
        return None
    return (
        f"{name} uses {used / limit:.0%} of its maxmemory, and refuses writes when it is full. "
        "Raise maxmemory, shorten retention, or delete boards that are not needed."
    )
