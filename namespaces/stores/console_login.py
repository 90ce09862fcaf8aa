"""One-time codes, and the short-lived tokens that browsers get for them.

A browser's token is stored with all the others. `_BROWSERS` adds when it ends and which token
vouched for it.
"""

import math

from blackboard.model.record import Frozen
from blackboard.model.rights import Token
from namespaces.redis.client import RedisClient
from namespaces.redis.keys import NOTIFICATIONS, TOKENS
from namespaces.stores import tokens

_BROWSERS = f"{TOKENS}:browsers"


class LoginGrant(Frozen):
    """What a code stands for."""

    parent: str
    """The hash of the token that made the code."""
    token: Token
    """The rights to give."""


class _Term(Frozen):
    parent: str
    until: float


def _code_key(code: str) -> str:
    return f"{TOKENS}:code:{tokens.hashed(code)}"


async def _now(redis: RedisClient) -> float:
    seconds, micros = await redis.call("TIME")
    return int(seconds) + int(micros) / 1e6


async def add_code(redis: RedisClient, code: str, voucher: LoginGrant, seconds: float) -> None:
    life = math.ceil(seconds * 1000)
    await redis.call("SET", _code_key(code), voucher.model_dump_json(), "PX", life)


async def take_code(redis: RedisClient, code: str) -> LoginGrant | None:
    """Uses a code up. Of any number of callers, on any gateways, one gets the voucher."""
    stored = await redis.call("GETDEL", _code_key(code))
    if stored is None:
        return None
    voucher = LoginGrant.model_validate_json(stored)
    (parent,) = await tokens.find(redis, [voucher.parent])
    return voucher if _stands(parent) else None


async def add_token(
    redis: RedisClient, hash: str, token: Token, parent: str, seconds: float
) -> None:
    # Until the term is stored, nobody has the secret: a crash in between leaves nothing usable.
    await tokens.add(redis, hash, token)
    term = _Term(parent=parent, until=await _now(redis) + seconds)
    await redis.call("HSET", _BROWSERS, hash, term.model_dump_json())


async def end_token(redis: RedisClient, hash: str) -> None:
    """Removes a browser's token, which closes its connections. Any other token stays."""
    if await redis.call("HEXISTS", _BROWSERS, hash):
        await redis.call("HDEL", TOKENS, hash)
        await redis.call("HDEL", _BROWSERS, hash)
        await redis.call("PUBLISH", NOTIFICATIONS, TOKENS)


async def end_expired(redis: RedisClient) -> None:
    """Ends the tokens whose time is up, or whose parent is gone."""
    stored, now = await redis.call("HGETALL", _BROWSERS), await _now(redis)
    terms = [_Term.model_validate_json(term) for term in stored[1::2]]
    parents = await tokens.find(redis, [term.parent for term in terms])
    for hash, term, parent in zip(stored[::2], terms, parents, strict=True):
        if term.until <= now or not _stands(parent):
            await end_token(redis, hash.decode())


def _stands(token: Token | None) -> bool:
    return token is not None and not token.revoked
