"""Signing a browser in to the console with a one-time code, and out again."""

import secrets
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from blackboard.model.errors import Forbidden, Unauthorized, Unavailable
from blackboard.model.operations.console_login import CreateSignInCode, SignInCode, SignOut
from blackboard.model.operations.tokens import NewToken
from blackboard.model.rights import SECRET_PREFIX, Permission
from blackboard.server.context import Call
from blackboard.server.router import Router
from blackboard.server.services import Services
from namespaces.redis.client import RedisClient
from namespaces.redis.keys import TOKENS
from namespaces.stores import console_login, tokens

router = Router()


@router.handles(CreateSignInCode)
async def create_sign_in_code(call: Call, request: CreateSignInCode) -> SignInCode:
    own = call.caller.token
    role = request.role or ("viewer" if own.role == "viewer" else "operator")
    if role == "operator":
        call.rights.require(Permission.OPERATE, "create_sign_in_code for an operator")
    if request.name not in (None, own.name) and own.role != "admin":
        raise Forbidden(
            f'The token is for "{own.name}", and cannot sign in as "{request.name}". '
            "Leave the name out, or use an admin's token."
        )
    if request.read:
        call.rights.require(Permission.ADMINISTER, "create_sign_in_code with `read`")
    changes = {"name": request.name or own.name, "role": role, "read": own.read + request.read}
    grant = console_login.LoginGrant(
        parent=tokens.hash_secret(call.caller.secret),
        token=own.model_copy(update=changes),
    )
    code = secrets.token_urlsafe(24)
    seconds = call.services.settings.console.code_seconds
    await console_login.add_code(call.services.redis, code, grant, seconds)
    return SignInCode(code=code, expires=datetime.now(UTC) + timedelta(seconds=seconds))


@router.handles(SignOut)
async def sign_out(call: Call, request: SignOut) -> None:
    await console_login.remove_token(call.services.redis, tokens.hash_secret(call.caller.secret))


async def redeem(services: Services, code: str) -> NewToken:
    """Exchanges a code for a new token. Raises `Unauthorized`."""
    grant = await console_login.redeem_code(services.redis, code)
    if grant is None:
        raise Unauthorized(
            "This sign-in link was already used, or has expired. Get another: blackboard console."
        )
    secret = SECRET_PREFIX + secrets.token_urlsafe(32)
    hash = tokens.hash_secret(secret)
    token = grant.token.model_copy(update={"id": tokens.id_of(hash), "created": datetime.now(UTC)})
    seconds = services.settings.console.token_seconds
    await console_login.add_token(services.redis, hash, token, grant.parent, seconds)
    return NewToken(secret=secret, **token.model_dump())


async def end_expired_tokens(redis: RedisClient) -> None:
    """Runs in every gateway, for as long as it serves."""
    with redis.notifications.watch([TOKENS]) as watch:
        while True:
            with suppress(Unavailable):
                await console_login.remove_expired(redis)
            await watch.wait()
