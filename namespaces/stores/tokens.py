"""Tokens, stored by the hash of their secret. A revoked one stays, so that it never returns."""

from collections.abc import Sequence
from hashlib import sha256

from blackboard.model.rights import Token
from namespaces.redis.client import RedisClient
from namespaces.redis.keys import NOTIFICATIONS, TOKENS


def hashed(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


def id_of(hash: str) -> str:
    return f"tok-{hash[:12]}"


async def add(redis: RedisClient, hash: str, token: Token) -> Token:
    """Stores the token unless its secret is known, and gives what is stored."""
    # A full Redis refuses even a write that changes nothing, and the daemon must start on one.
    if not await redis.call("HEXISTS", TOKENS, hash):
        await redis.call("HSETNX", TOKENS, hash, token.model_dump_json())
    return Token.model_validate_json(await redis.call("HGET", TOKENS, hash))


async def find(redis: RedisClient, hashes: Sequence[str]) -> list[Token | None]:
    stored = await redis.call("HMGET", TOKENS, *hashes) if hashes else []
    return [token and Token.model_validate_json(token) for token in stored]


async def fetch_all(redis: RedisClient) -> dict[str, Token]:
    """All tokens by hash, oldest first."""
    stored = await redis.call("HGETALL", TOKENS)
    tokens = zip(stored[::2], map(Token.model_validate_json, stored[1::2]), strict=True)
    return {hash.decode(): token for hash, token in sorted(tokens, key=lambda t: t[1].created)}


async def revoke(redis: RedisClient, tokens: dict[str, Token]) -> list[Token]:
    revoked = {hash: token.model_copy(update={"revoked": True}) for hash, token in tokens.items()}
    fields = [x for hash, token in revoked.items() for x in (hash, token.model_dump_json())]
    await redis.call("HSET", TOKENS, *fields)
    await redis.call("PUBLISH", NOTIFICATIONS, TOKENS)
    return list(revoked.values())
