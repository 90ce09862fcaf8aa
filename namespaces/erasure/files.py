"""Rewriting the append-only files of Redis, which hold deleted data until then."""

import logging
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import suppress

import anyio
from redis.exceptions import RedisError, ResponseError

from blackboard.model.errors import LimitExceeded, Unavailable
from namespaces.redis.client import RedisClient
from namespaces.redis.connection import NodeConnection
from namespaces.redis.urls import Node

logger = logging.getLogger("blackboard.redis")

REWRITE = "bb:{rewrite}"
"""The notification that asks for a rewrite, and the key that exists while one is due."""

_MAX_FAILURES = 3
_POLL_INTERVAL = 0.02
_REPLICA_TIMEOUT = 5.0

_Info = dict[str, str]
_CallNodes = Callable[..., Awaitable[Collection[bytes]]]
"""Sends a command to one or more nodes, and returns their replies."""


async def mark_due(redis: RedisClient) -> None:
    with suppress(LimitExceeded):  # A full Redis can still rewrite its files.
        await redis.call("SET", REWRITE, "")


async def is_due(redis: RedisClient) -> bool:
    return bool(await redis.call("EXISTS", REWRITE))


async def clear_due(redis: RedisClient) -> None:
    await redis.call("DEL", REWRITE)


async def rewrite(redis: RedisClient) -> bool:
    """Returns once each node has finished a rewrite that began after this call, whoever asked.

    Returns False if one keeps no append-only file or does not allow the command, or is a replica
    that does not keep up. Raises `Unavailable` if a primary cannot write the files.
    """

    async def call_primaries(*command: str) -> Collection[bytes]:
        return (await redis.call_primaries(*command)).values()

    try:
        primaries = await _info(call_primaries, "replication")
        is_rewritten = await _rewrite(call_primaries)
    except ResponseError:
        return False
    # Behind a plain address, the replicas' own addresses and users are not ours to know.
    for primary in primaries if redis.topology.url.kind != "direct" else ():
        for node in _replicas(primary):
            is_rewritten &= await _rewrite_replica(redis, node, int(primary["master_repl_offset"]))
    return is_rewritten


def _replicas(primary: _Info) -> Iterator[Node]:
    for number in range(int(primary["connected_slaves"])):
        fields = dict(pair.split("=", 1) for pair in primary[f"slave{number}"].split(","))
        yield "{ip}:{port}".format_map(fields)


async def _rewrite_replica(redis: RedisClient, node: Node, offset: int) -> bool:
    connection = NodeConnection(redis.topology.url.connection(node))

    async def call(*command: str) -> Collection[bytes]:
        with anyio.fail_after(_REPLICA_TIMEOUT):
            (reply,) = await connection.execute([command])
        if isinstance(reply, ResponseError):
            raise reply
        return [reply]

    try:
        with anyio.fail_after(_REPLICA_TIMEOUT):
            while True:
                (replica,) = await _info(call, "replication")
                if int(replica["master_repl_offset"]) >= offset:
                    break
                await anyio.sleep(_POLL_INTERVAL)
        return await _rewrite(call)
    except (RedisError, Unavailable, TimeoutError) as error:
        logger.warning("The files of the replica %s still hold deleted data: %r", node, error)
        return False
    finally:
        await connection.close()


async def _rewrite(call: _CallNodes) -> bool:
    started_before: dict[str, str | None] = {}
    requests = 0
    while True:
        nodes = await _info(call, "server", "persistence")
        if any(node.get("aof_enabled") != "1" or "aof_rewrites" not in node for node in nodes):
            return False
        for node in nodes:
            started_before.setdefault(node["run_id"], node["aof_rewrites"])
        if not any(map(_is_rewriting, nodes)):
            if all(
                node["aof_rewrites"] != started_before[node["run_id"]]
                and node["aof_last_bgrewrite_status"] == "ok"
                for node in nodes
            ):
                return True
            if requests == _MAX_FAILURES:
                raise Unavailable(
                    "Redis could not rewrite its files, so erased data may still be on disk. "
                    "Check its free space and its log, then try again."
                )
            requests += 1
            await _start_rewrite(call)
        await anyio.sleep(_POLL_INTERVAL)


async def _start_rewrite(call: _CallNodes) -> None:
    try:
        await call("BGREWRITEAOF")
    except ResponseError as error:
        # Another server was quicker, or Redis could not start it. The next INFO tells which.
        if not any(words in str(error) for words in ("already in progress", "Can't execute")):
            raise


def _is_rewriting(node: _Info) -> bool:
    return "1" in (node["aof_rewrite_in_progress"], node["aof_rewrite_scheduled"])


async def _info(call: _CallNodes, *sections: str) -> list[_Info]:
    return [
        dict(line.split(":", 1) for line in reply.decode().splitlines() if ":" in line)
        for reply in await call("INFO", *sections)
    ]
