"""One-time codes, and the short-lived tokens that browsers get for them.

A browser's token is stored with all the others. `_BROWSERS` adds when it expires, and which
token created it.
"""

import math

from blackboard.model.record import Frozen
from blackboard.model.rights import Token
from namespaces.redis.client import RedisClient
from namespaces.redis.keys import NOTIFICATIONS, TOKENS
from namespaces.stores import tokens
from namespaces.stores.replies import pairs

_BROWSERS = f"{TOKENS}:browsers"


class LoginGrant(Frozen):
    """What a login code is exchanged for."""

    parent: str
    """The hash of the token that made the code."""
    token: Token
    """The rights to give."""


class _BrowserLogin(Frozen):
    parent: str
    until: float


def _code_key(code: str) -> str:
    return f"{TOKENS}:code:{tokens.hash_secret(code)}"


async def _now(redis: RedisClient) -> float:
    seconds, micros = await redis.call("TIME")
    return int(seconds) + int(micros) / 1e6


async def add_code(redis: RedisClient, code: str, grant: LoginGrant, seconds: float) -> None:
    ttl_millis = math.ceil(seconds * 1000)
    await redis.call("SET", _code_key(code), grant.model_dump_json(), "PX", ttl_millis)


async def redeem_code(redis: RedisClient, code: str) -> LoginGrant | None:
    """Redeems a code. Only one caller gets the grant, even across gateways."""
    stored = await redis.call("GETDEL", _code_key(code))
    if stored is None:
        return None
    grant = LoginGrant.model_validate_json(stored)
    (parent,) = await tokens.find(redis, [grant.parent])
    return grant if _is_valid(parent) else None


async def add_token(
    redis: RedisClient, hash: str, token: Token, parent: str, seconds: float
) -> None:
    # Nobody has the secret until this returns, so a crash in between leaves nothing usable.
    await tokens.add(redis, hash, token)
    login = _BrowserLogin(parent=parent, until=await _now(redis) + seconds)
    await redis.call("HSET", _BROWSERS, hash, login.model_dump_json())


async def remove_token(redis: RedisClient, hash: str) -> None:
    """Removes a browser's token, which closes its connections. Any other token stays."""
    if await redis.call("HEXISTS", _BROWSERS, hash):
        await redis.call("HDEL", TOKENS, hash)
        await redis.call("HDEL", _BROWSERS, hash)
        await redis.call("PUBLISH", NOTIFICATIONS, TOKENS)


async def remove_expired(redis: RedisClient) -> None:
    """Removes the browser tokens that have expired, or whose parent was revoked or removed."""
    stored, now = await redis.call("HGETALL", _BROWSERS), await _now(redis)
    logins = {hash: _BrowserLogin.model_validate_json(login) for hash, login in pairs(stored)}
    parents = await tokens.find(redis, [login.parent for login in logins.values()])
    for (hash, login), parent in zip(logins.items(), parents, strict=True):
        if login.until <= now or not _is_valid(parent):
            await remove_token(redis, hash.decode())


def _is_valid(token: Token | None) -> bool:
    return token is not None and not token.revoked
