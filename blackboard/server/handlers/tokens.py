"""Creating, listing and revoking tokens."""

import hmac
import secrets
from base64 import urlsafe_b64encode
from datetime import UTC, datetime

from blackboard.model.errors import Forbidden, KeyReused, NotFound
from blackboard.model.operations.tokens import CreateToken, ListTokens, NewToken, RevokeToken
from blackboard.model.record import Page
from blackboard.model.rights import SECRET_PREFIX, Token
from blackboard.server.context import Call, paginate
from blackboard.server.router import Router
from namespaces.stores import tokens

router = Router()

_REQUESTED_FIELDS = {"name", "role", "boards", "read", "write", "group", "independent_parts"}


def _may_manage(call: Call, boards: list[str]) -> bool:
    """An admin of only some boards may manage only the tokens that are limited to those boards."""
    own = call.caller.token.boards
    return not own or (bool(boards) and set(boards) <= set(own))


@router.handles(CreateToken)
async def create_token(call: Call, request: CreateToken) -> NewToken:
    if not _may_manage(call, request.boards):
        own = ", ".join(call.caller.token.boards)
        raise Forbidden(f"This admin may make tokens only for its own boards. Name some of: {own}.")
    # The secret may not be stored for a resend, so it is derived from the key and the caller's own.
    key = request.idempotency_key or secrets.token_hex(32)
    derived = hmac.digest(call.caller.secret.encode(), key.encode(), "sha256")
    secret = SECRET_PREFIX + urlsafe_b64encode(derived).decode().rstrip("=")
    hash, requested = tokens.hash_secret(secret), request.model_dump(include=_REQUESTED_FIELDS)
    new = Token(id=tokens.id_of(hash), created=datetime.now(UTC), **requested)
    stored = await tokens.add(call.services.redis, hash, new)
    if stored.model_dump(include=_REQUESTED_FIELDS) != requested:
        raise KeyReused("This idempotency key was used for another token. Use a new key.")
    return NewToken(secret=secret, **stored.model_dump())


async def _manageable_tokens(call: Call) -> dict[str, Token]:
    all_tokens = await tokens.fetch_all(call.services.redis)
    return {hash: token for hash, token in all_tokens.items() if _may_manage(call, token.boards)}


@router.handles(ListTokens)
async def list_tokens(call: Call, request: ListTokens) -> Page[Token]:
    page = paginate(list((await _manageable_tokens(call)).values()), request)
    return Page[Token](items=page.items, next=page.next)


@router.handles(RevokeToken)
async def revoke_token(call: Call, request: RevokeToken) -> list[Token]:
    given_hash = tokens.hash_secret(request.token)
    matching = {
        hash: token
        for hash, token in (await _manageable_tokens(call)).items()
        if request.token in (token.id, token.name) or hash == given_hash
    }
    if not matching:
        raise NotFound("No token has that id or name. See: blackboard token list.")
    return await tokens.revoke(call.services.redis, matching)
