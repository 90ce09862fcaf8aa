"""Rewriting the append-only files of Redis, which hold deleted data until then."""

from contextlib import suppress

import anyio
from redis.exceptions import ResponseError

from blackboard.model.errors import LimitExceeded, Unavailable
from namespaces.redis.client import RedisClient

REWRITE = "bb:{rewrite}"
"""The notification that asks for a rewrite, and the key that exists while one is due."""

_MAX_FAILURES = 3
_POLL_INTERVAL = 0.02


async def mark_due(redis: RedisClient) -> None:
    with suppress(LimitExceeded):  # A full Redis can still rewrite its files.
        await redis.call("SET", REWRITE, "")


async def is_due(redis: RedisClient) -> bool:
    return bool(await redis.call("EXISTS", REWRITE))


async def clear_due(redis: RedisClient) -> None:
    await redis.call("DEL", REWRITE)


async def rewrite(redis: RedisClient) -> bool:
    """Returns once each primary has finished a rewrite that began after this call, whoever asked.

    Returns False if Redis keeps no append-only file or does not allow the command. Raises
    `Unavailable` if it cannot write the files.
    """
    try:
        return await _rewrite(redis)
    except ResponseError:
        return False


async def _rewrite(redis: RedisClient) -> bool:
    started_before: dict[str, str | None] = {}
    requests = 0
    while True:
        nodes = await _persistence(redis)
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
            await _start_rewrite(redis)
        await anyio.sleep(_POLL_INTERVAL)


async def _start_rewrite(redis: RedisClient) -> None:
    try:
        await redis.call_primaries("BGREWRITEAOF")
    except ResponseError as error:
        # Another server was quicker, or Redis could not start it. The next INFO tells which.
        if not any(words in str(error) for words in ("already in progress", "Can't execute")):
            raise


def _is_rewriting(node: dict[str, str]) -> bool:
    return "1" in (node["aof_rewrite_in_progress"], node["aof_rewrite_scheduled"])


async def _persistence(redis: RedisClient) -> list[dict[str, str]]:
    replies = await redis.call_primaries("INFO", "server", "persistence")
    return [
        dict(line.split(":", 1) for line in reply.decode().splitlines() if ":" in line)
        for reply in replies.values()
    ]
