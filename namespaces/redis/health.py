"""Whether Redis would take a write now, and how full it is."""

import asyncio
from typing import NamedTuple

from redis.exceptions import NoPermissionError, ResponseError

from blackboard.model.errors import BlackboardError
from namespaces.redis.client import RedisClient
from namespaces.redis.errors import denial
from namespaces.redis.keys import TOKENS
from namespaces.redis.scripts import Script
from namespaces.redis.urls import Node

TIMEOUT = 2

Info = dict[str, str]

_KEYS = [f"{TOKENS}:probe"]
_PROBE = Script("health/probe")
_FIND_DENIED = Script("health/find_denied")


class Memory(NamedTuple):
    used: int
    """The bytes that count towards `limit`."""
    limit: int
    """Its `maxmemory`, or 0 if it has none."""


async def denied(client: RedisClient) -> str | None:
    """Names a command that scripts need and Redis denies. A script would fail halfway at it."""
    if command := await client.run(_FIND_DENIED, _KEYS, []):
        return denial(NoPermissionError(f"this user may not run {command.decode()}")).message
    return None


async def problem(client: RedisClient) -> str | None:
    """Why Redis would take no write now, if so. A full `maxmemory` does not count.

    It takes a write's path, to the node that has the tokens.
    """
    # A write may wait for replicas first, and that error says more than a time-out.
    patience = client.settings.replica_timeout if client.settings.wait_for_replicas != 0 else 0
    try:
        async with asyncio.timeout(TIMEOUT + patience):
            if cause := await denied(client):
                return cause
            await client.run(_PROBE, _KEYS, [])
    except TimeoutError:
        return f"Redis does not answer within {TIMEOUT + patience:g} s."
    except BlackboardError as error:
        return error.message
    except ResponseError as error:
        return f"Redis answers with an error: {error}"
    return next(iter(client.unsafe_nodes.values()), None)


async def infos(client: RedisClient, *sections: str) -> dict[Node, Info]:
    """Each primary's reply to INFO."""
    return {
        node: dict(line.split(":", 1) for line in text.decode().splitlines() if ":" in line)
        for node, text in (await client.call_primaries("INFO", *sections)).items()
    }


def memory_in(info: Info) -> Memory:
    used = int(info.get("used_memory", 0)) - int(info.get("mem_not_counted_for_evict", 0))
    return Memory(used, int(info.get("maxmemory", 0)))


async def memory(client: RedisClient) -> dict[Node, Memory]:
    """Of each primary. It is empty if Redis does not say in time."""
    try:
        async with asyncio.timeout(TIMEOUT):
            return {node: memory_in(info) for node, info in (await infos(client, "memory")).items()}
    except (BlackboardError, ResponseError, TimeoutError):
        return {}
