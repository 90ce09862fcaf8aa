"""Stored claims: keys that one agent at a time works on, until the work is done.

| Key | Holds |
|---|---|
| `claims` | key → "token source" of its last holder |
| `claims_in_order` | the keys |
| `claim_results` | key → its result, once it is done |
"""

from collections.abc import Sequence

from pydantic_core import from_json, to_json

from blackboard.model.dispatch import ClaimInfo
from blackboard.model.operations.claims import ChangeClaim
from blackboard.model.record import from_micros
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.leases import micros, new_token
from namespaces.stores.writes import WriteHeader, encoded

_TAKE = Script("claims/take")
_CHANGE = Script("claims/update")
_LIST = Script("claims/list")

_PREFIX = "claim-"


async def take(
    board: BoardStore, header: WriteHeader, keys: Sequence[str], seconds: float
) -> ClaimInfo | None:
    reply = await board.run(_TAKE, encoded(header), new_token(), micros(seconds), *keys)
    if not reply:
        return None
    position, token, until = reply.decode().split()
    return ClaimInfo(
        id=_PREFIX + token,
        key=keys[int(position)],
        source=header["source"],
        state="held",
        until=from_micros(int(until)),
    )


async def change(board: BoardStore, header: WriteHeader, request: ChangeClaim) -> None:
    token = request.id.removeprefix(_PREFIX)
    lease, result = micros(request.lease), to_json(request.result)
    await board.run(_CHANGE, encoded(header), request.key, token, request.change, lease, result)


async def list_after(board: BoardStore, key: str | None, count: int) -> list[ClaimInfo]:
    """Returns the next claims by key. Only an empty list means that there are no more."""
    now, *found = await board.run(_LIST, "-" if key is None else "(" + key, count, PAGE_BYTES)
    claims = []
    for name, holder, until, result in found:
        token, _, source = holder.decode().partition(" ")
        claims.append(
            ClaimInfo(
                id=_PREFIX + token,
                key=name.decode(),
                source=source,
                state="done" if result else "held" if until > now else "expired",
                until=from_micros(until) if until else None,
                result=from_json(result) if result else None,
            )
        )
    return claims
