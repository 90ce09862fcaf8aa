"""Checks whether an external Redis's settings keep acknowledged writes safe."""

import logging
from contextlib import suppress
from typing import Any, NamedTuple

import anyio
from redis.exceptions import ResponseError

from blackboard.model.errors import SetupError, Unavailable
from namespaces.redis import errors, health
from namespaces.redis.client import RedisClient
from namespaces.redis.health import Info
from namespaces.redis.keys import BOARDS, NOTIFICATIONS
from namespaces.redis.urls import Node

logger = logging.getLogger("blackboard.redis")

CHECK_INTERVAL = 1.0

_LEVELS = ("none", "everysec", "always")
"""The values of `redis.min_durability`, weakest first."""


class _Weakness(NamedTuple):
    level: str
    loss: str
    fix: str


async def inspect(client: RedisClient) -> list[str]:
    """Returns warnings about what this Redis can lose. Raises `SetupError` if it is unusable."""
    try:
        infos = await _read_infos(client)
        for node, info in infos.items():
            _require_usable(client, _name(node), info)
        await client.call("EXISTS", BOARDS)
        await client.call("PUBLISH", NOTIFICATIONS, "")
        for node, info in infos.items():
            if refusal := _refusal(client, node, info):
                raise SetupError(refusal)
        without_wait = await _check_wait(client, infos)
        if denied := await health.denied(client):
            raise SetupError(denied)
    except Unavailable as error:
        hint = " Check the URL given with --redis."
        raise SetupError(error.message.replace(errors.TRY_AGAIN, hint)) from None
    except ResponseError as error:
        raise SetupError(errors.denial(error).message) from None
    warnings = (
        warning
        for node, info in infos.items()
        for warning in (
            _disk_warning(_name(node), info),
            _hidden_warning(_name(node), info),
            _replica_warning(_name(node), info, client.settings.wait_for_replicas),
            _memory_warning(_name(node), info),
        )
    )
    return [warning for warning in (*warnings, without_wait, _tls_warning(client)) if warning]


async def enforce(client: RedisClient, *, logs: bool = True) -> None:
    """Stops the writes to a primary for as long as its settings would lose them.

    A restart, a failover or CONFIG SET can change them after `inspect`.
    """
    while True:
        await anyio.sleep(CHECK_INTERVAL)
        with suppress(Unavailable, ResponseError):
            infos = await _read_infos(client)
            unsafe = {n: why for n, info in infos.items() if (why := _refusal(client, n, info))}
            with suppress(Unavailable):
                if denied := await health.denied(client):
                    unsafe = dict.fromkeys(infos, denied)
            for node in unsafe.keys() - client.unsafe_nodes.keys() if logs else ():
                logger.error("Writes are stopped. %s", unsafe[node])
            client.unsafe_nodes = unsafe


async def _check_wait(client: RedisClient, infos: dict[Node, Info]) -> str | None:
    """Returns a warning if Redis denies WAIT. Raises `SetupError` if writes need it already."""
    required = client.settings.wait_for_replicas
    try:
        if required != 0:
            await client.call_primaries("WAIT", 0, 1)
    except ResponseError as error:
        message = errors.wait_denial(error).message
        if required or any(int(info.get("connected_slaves", 0)) for info in infos.values()):
            raise SetupError(message) from None
        return f"Writes will stop if Redis gets a replica. {message}"
    return None


async def _read_infos(client: RedisClient) -> dict[Node, Info]:
    """Each primary's reply to INFO, and those of its settings that it shows."""
    infos = await health.infos(client)
    settings: dict[Node, Any] = {}
    with suppress(ResponseError):  # Hosted Redis often hides CONFIG.
        settings = await client.call_primaries("CONFIG", "GET", "*appendfsync*")
    for node in infos.keys() & settings.keys():
        words = [word.decode() for word in settings[node]]
        infos[node] |= dict(zip(words[::2], words[1::2], strict=True))
    return infos


def _name(node: Node) -> str:
    return f"Redis at {node}" if node else "Redis"


def _require_usable(client: RedisClient, name: str, info: Info) -> None:
    if int(info["redis_version"].partition(".")[0]) < 7:
        raise SetupError(f"{name} is too old: {info['redis_version']}. Use Redis 7+ or Valkey.")
    mode = info.get("redis_mode") or info.get("server_mode")
    if mode == "sentinel":
        raise SetupError(f"{name} is a sentinel. Give the URL as redis+sentinel://HOSTS/NAME.")
    if mode == "cluster" and client.topology.url.kind != "cluster":
        raise SetupError(f"{name} is part of a cluster. Give the URL as redis+cluster://.")
    if info.get("role") == "slave":
        raise SetupError(f"{name} is a replica. Give the URL of its primary, or of the sentinels.")


def _refusal(client: RedisClient, node: Node, info: Info) -> str | None:
    """Why this node must get no writes, if its settings would lose them."""
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        return (
            f"{_name(node)} has maxmemory-policy {policy}, so it would drop parts of a board when "
            "full. Set maxmemory-policy to noeviction."
        )
    weakness = _weakness(info)
    if weakness and _LEVELS.index(weakness.level) < _LEVELS.index(client.settings.min_durability):
        return (
            f"{_name(node)} has {weakness.loss}, and an action may then be sent twice. "
            f'Set {weakness.fix}, or accept that with min_durability = "{weakness.level}" '
            "under [redis] in the config file."
        )
    return None


def _weakness(info: Info) -> _Weakness | None:
    loses = "a crash of its machine can lose the acknowledged writes of"
    if info.get("aof_enabled") == "0":
        loss = "appendonly no: a crash loses every write since its last snapshot"
        return _Weakness("none", loss, "appendonly yes and appendfsync always")
    if info.get("appendfsync") == "no":
        return _Weakness("none", f"appendfsync no: {loses} about 30 seconds", "appendfsync always")
    if info.get("no-appendfsync-on-rewrite") == "yes":
        loss = f"no-appendfsync-on-rewrite yes: during a rewrite, {loses} about 30 seconds"
        return _Weakness("none", loss, "no-appendfsync-on-rewrite no")
    if info.get("appendfsync") == "everysec":
        loss = f"appendfsync everysec: {loses} the last second or two"
        return _Weakness("everysec", loss, "appendfsync always")
    return None


def _disk_warning(name: str, info: Info) -> str | None:
    if weakness := _weakness(info):
        return f"{name} has {weakness.loss}. Set {weakness.fix}."
    return None


def _hidden_warning(name: str, info: Info) -> str | None:
    needed = {
        "aof_enabled": "appendonly yes",
        "appendfsync": "appendfsync always",
        "maxmemory_policy": "maxmemory-policy noeviction",
    }
    if hidden := [setting for field, setting in needed.items() if field not in info]:
        return (
            f"{name} hides some settings, so it is unknown whether it can lose acknowledged "
            f"writes. Check that it has {' and '.join(hidden)}."
        )
    return None


def _replica_warning(name: str, info: Info, required: int | None) -> str | None:
    replicas = int(info.get("connected_slaves", 0))
    if required and replicas < required:
        return (
            f"{name} has {replicas} replicas, and redis.wait_for_replicas is {required}, "
            "so no write is acknowledged. Start more replicas, or lower the setting."
        )
    if replicas and required == 0:
        return (
            f"{name} has replicas, but redis.wait_for_replicas is 0: a failover can lose the last "
            "acknowledged writes. Remove that setting from the config file."
        )
    return None


def _memory_warning(name: str, info: Info) -> str | None:
    used, limit = health.memory_in(info)
    if not limit or used < 0.9 * limit:
        return None
    return (
        f"{name} uses {used / limit:.0%} of its maxmemory, and refuses writes when it is full. "
        "Raise maxmemory, shorten retention, or delete boards that are not needed."
    )


def _tls_warning(client: RedisClient) -> str | None:
    if client.topology.url.options.get("ssl_cert_reqs") != "none":
        return None
    return (
        "With ssl_cert_reqs=none, anyone on the network can pose as Redis. "
        "Give its authority's certificate as ssl_ca_certs instead."
    )
