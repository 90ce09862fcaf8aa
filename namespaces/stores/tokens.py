"""Tokens, stored by the hash of their secret. A revoked one is kept, so it cannot be re-added."""

from collections.abc import Sequence
from hashlib import sha256

from blackboard.model.rights import Token
from namespaces.redis.client import RedisClient
from namespaces.redis.keys import NOTIFICATIONS, TOKENS
from namespaces.stores.replies import pairs


def hash_secret(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


def id_of(hash: str) -> str:
    return f"tok-{hash[:12]}"


async def add(redis: RedisClient, hash: str, token: Token) -> Token:
    """Stores the token unless its secret is known, and returns what is stored."""
    # A full Redis rejects even a write that changes nothing, and the daemon must start on one.
    if not await redis.call("HEXISTS", TOKENS, hash):
        await redis.call("HSETNX", TOKENS, hash, token.model_dump_json())
    return Token.model_validate_json(await redis.call("HGET", TOKENS, hash))


async def find(redis: RedisClient, hashes: Sequence[str]) -> list[Token | None]:
    stored = await redis.call("HMGET", TOKENS, *hashes) if hashes else []
    return [token and Token.model_validate_json(token) for token in stored]


async def fetch_all(redis: RedisClient) -> dict[str, Token]:
    """All tokens by hash, oldest first."""
    stored = await redis.call("HGETALL", TOKENS)
    tokens = {hash.decode(): Token.model_validate_json(token) for hash, token in pairs(stored)}
    return {hash: tokens[hash] for hash in sorted(tokens, key=lambda hash: tokens[hash].created)}


async def revoke(redis: RedisClient, tokens: dict[str, Token]) -> list[Token]:
    revoked = {hash: token.model_copy(update={"revoked": True}) for hash, token in tokens.items()}
    fields = [x for hash, token in revoked.items() for x in (hash, token.model_dump_json())]
    await redis.call("HSET", TOKENS, *fields)
    await redis.call("PUBLISH", NOTIFICATIONS, TOKENS)
    return list(revoked.values())
