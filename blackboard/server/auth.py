"""Authenticates tokens, and resolves them to a caller's rights."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

from blackboard.model.errors import Forbidden, SetupError, Unauthorized, Unavailable
from blackboard.model.rights import OPERATOR, SECRET_PREFIX, Rights, Token
from namespaces.embedded.folder import replace_text
from namespaces.redis.client import RedisClient
from namespaces.redis.keys import TOKENS
from namespaces.stores import tokens


@dataclass(frozen=True, slots=True)
class Caller:
    token: Token
    rights: Rights
    secret: str = field(repr=False)


def bearer(authorization: str | None) -> str | None:
    scheme, _, secret = (authorization or "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def revoked_error() -> Unauthorized:
    return Unauthorized("The token was revoked. Ask for a new one: blackboard token create NAME.")


async def identify(redis: RedisClient, secret: str | None, name: str | None = None) -> Caller:
    """Returns the caller that this secret belongs to. An admin may act as the agent `name`."""
    if not secret:
        raise Unauthorized("A token is needed. Send it as `Authorization: Bearer TOKEN`.")
    (token,) = await tokens.find(redis, [tokens.hash_secret(secret)])
    if token is None:
        raise Unauthorized(
            "This server does not know the token. Check that it is whole and from this server, "
            "or make one: blackboard token create NAME."
        )
    if token.revoked:
        raise revoked_error()
    if token.role == "admin" and name is not None:
        return Caller(token, Rights(name), secret)
    if name not in (None, token.name):
        raise Forbidden(
            f'The token is for "{token.name}", and cannot act as "{name}". '
            f"Leave the name out, or make a token for it: blackboard token create {name}."
        )
    grants = tuple(token.read), tuple(token.write)
    rights = Rights(token.name, token.role, *grants, token.group, token.independent_parts)
    return Caller(token, rights, secret)


def may_use(token: Token, board: str) -> bool:
    return not token.boards or board in token.boards


def require_board(token: Token, board: str) -> None:
    if not may_use(token, board):
        raise Forbidden(
            f'The token of "{token.name}" is not for the board "{board}". '
            f"It is for: {', '.join(token.boards)}."
        )


def origin_allowed(origin: str | None, host: str | None, allowed: list[str]) -> bool:
    """Programs send no Origin. A browser's must be the gateway's own, or a configured one."""
    if origin is None or origin in allowed:
        return True
    try:
        return host is not None and urlsplit(origin).netloc.lower() == host.lower()
    except ValueError:
        return False


async def ensure_admin(redis: RedisClient, file: Path, configured: str | None) -> None:
    """Makes sure that the file holds a valid admin token: the configured one, if there is one."""
    if configured is not None:
        (known,) = await tokens.find(redis, [tokens.hash_secret(configured)])
        if known is not None and (known.revoked or known.role != "admin"):
            state = "was revoked" if known.revoked else "is not an admin's"
            raise SetupError(f"The token in --admin-token-file {state}. Put a new one there.")
        _write_secret(file, configured)
    secret = _read_secret(file)
    while True:
        if not secret:
            secret = SECRET_PREFIX + secrets.token_urlsafe(32)
            _write_secret(file, secret)
        hash = tokens.hash_secret(secret)
        admin = Token(
            id=tokens.id_of(hash),
            name=OPERATOR,
            role="admin",
            boards=[],
            read=[],
            write=[],
            group=None,
            created=datetime.now(UTC),
        )
        if not (await tokens.add(redis, hash, admin)).revoked:
            return
        secret = ""


def _read_secret(file: Path) -> str:
    return file.read_text(encoding="utf-8").strip() if file.exists() else ""


def _write_secret(file: Path, secret: str) -> None:
    # Its folder is private, so nobody can read it before the mode is set.
    replace_text(file, secret + "\n")
    file.chmod(0o600)


class Revocations:
    """Notifies open connections when their token is revoked, on this gateway or another."""

    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis
        self._watched: dict[str, set[Callable[[], None]]] = {}

    @contextmanager
    def watch(self, caller: Caller, on_revoked: Callable[[], None]) -> Iterator[None]:
        hash = tokens.hash_secret(caller.secret)
        self._watched.setdefault(hash, set()).add(on_revoked)
        try:
            yield
        finally:
            self._watched[hash].discard(on_revoked)
            if not self._watched[hash]:
                del self._watched[hash]

    async def run(self) -> None:
        with self._redis.notifications.watch([TOKENS]) as watch:
            while True:
                await watch.wait()
                with suppress(Unavailable):
                    await self._check(list(self._watched))

    async def _check(self, hashes: list[str]) -> None:
        for hash, token in zip(hashes, await tokens.find(self._redis, hashes), strict=True):
            if token is None or token.revoked:
                for on_revoked in list(self._watched.get(hash, ())):
                    on_revoked()
