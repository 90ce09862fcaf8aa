"""Making, listing and revoking tokens."""

import hmac
import secrets
from base64 import urlsafe_b64encode
from datetime import UTC, datetime

from blackboard.model.errors import Forbidden, KeyReused, NotFound
from blackboard.model.operations.tokens import CreateToken, ListTokens, NewToken, RevokeToken
from blackboard.model.record import Page
from blackboard.model.rights import SECRET_PREFIX, Token
from blackboard.server.context import Call, page_of
from blackboard.server.router import Router
from namespaces.stores import tokens

router = Router()

_ASKED = {"name", "role", "boards", "read", "write", "group"}


def _within_reach(call: Call, boards: list[str]) -> bool:
    """An admin of some boards has power only over tokens that are confined to them."""
    own = call.caller.token.boards
    return not own or (bool(boards) and set(boards) <= set(own))


@router.handles(CreateToken)
async def create_token(call: Call, request: CreateToken) -> NewToken:
    if not _within_reach(call, request.boards):
        own = ", ".join(call.caller.token.boards)
        raise Forbidden(f"This admin may make tokens only for its own boards. Name some of: {own}.")
    # No reply may hold the secret, so a resend derives the same one from the caller's own.
    key = request.idempotency_key or secrets.token_hex(32)
    derived = hmac.digest(call.caller.secret.encode(), key.encode(), "sha256")
    secret = SECRET_PREFIX + urlsafe_b64encode(derived).decode().rstrip("=")
    hash, asked = tokens.hashed(secret), request.model_dump(include=_ASKED)
    new = Token(id=tokens.id_of(hash), created=datetime.now(UTC), **asked)
    stored = await tokens.add(call.services.redis, hash, new)
    if stored.model_dump(include=_ASKED) != asked:
        raise KeyReused("This idempotency key was used for another token. Use a new key.")
    return NewToken(secret=secret, **stored.model_dump())


async def _reachable(call: Call) -> dict[str, Token]:
    everyone = await tokens.fetch_all(call.services.redis)
    return {hash: token for hash, token in everyone.items() if _within_reach(call, token.boards)}


@router.handles(ListTokens)
async def list_tokens(call: Call, request: ListTokens) -> Page[Token]:
    page = page_of(list((await _reachable(call)).values()), request)
    return Page[Token](items=page.items, next=page.next)


@router.handles(RevokeToken)
async def revoke_token(call: Call, request: RevokeToken) -> list[Token]:
    given = tokens.hashed(request.token)
    named = {
        hash: token
        for hash, token in (await _reachable(call)).items()
        if request.token in (token.id, token.name) or hash == given
    }
    if not named:
        raise NotFound("No token has that id or name. See: blackboard token list.")
    return await tokens.revoke(call.services.redis, named)
