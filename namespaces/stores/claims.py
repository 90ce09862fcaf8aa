"""Stored claims: keys that one agent at a time works on, until the work is done.

| Key | Holds |
|---|---|
| `claims` | key → "token source" of its last holder |
| `claims_in_order` | the keys |
| `claim_results` | key → its result, once it is done |
| `claimed_paths` | the keys that are held as paths. The token of such a claim starts with `path` |
| `claim_events` | an event's seq → "source\\nkey" |
"""

from collections.abc import Sequence

from pydantic_core import from_json, to_json

from blackboard.model.dispatch import ClaimInfo
from blackboard.model.operations.claims import ChangeClaim, ReopenClaim, TakeClaim
from blackboard.model.paths import normalize_path
from blackboard.model.record import from_micros
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.leases import micros, new_token
from namespaces.stores.log import EventFields, LogEntry
from namespaces.stores.writes import WriteHeader, encoded

_TAKE = Script("claims/take")
_CHANGE = Script("claims/update")
_REOPEN = Script("claims/reopen")
_LIST = Script("claims/list")

_PREFIX = "claim-"


async def take(board: BoardStore, header: WriteHeader, request: TakeClaim) -> ClaimInfo | None:
    keys, token = request.claimed_keys(), ("path" if request.paths else "") + new_token()
    mode = "all" if request.all else "first"
    reply = await board.run(_TAKE, encoded(header), token, micros(request.lease), mode, *keys)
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
    token, keys = request.id.removeprefix(_PREFIX), [request.key, *request.other_keys]
    keys = list(dict.fromkeys(map(normalize_path, keys) if token.startswith("path") else keys))
    lease, result = micros(request.lease), to_json(request.result)
    await board.run(_CHANGE, encoded(header), token, request.change, lease, result, *keys)


async def reopen(
    board: BoardStore, header: WriteHeader, request: ReopenClaim, *, is_operator: bool
) -> None:
    token = (request.id or "").removeprefix(_PREFIX)
    names = (name for key in request.keys for name in (key, normalize_path(key)))
    await board.run(_REOPEN, encoded(header), int(is_operator), token, *names)


async def event_fields(board: BoardStore, entries: Sequence[LogEntry]) -> list[EventFields | None]:
    """The key is also the event's `subject`, so that triggers can filter on it."""
    stored = await board.read("HMGET", "claim_events", *(entry.seq for entry in entries))
    keys = [each and each.decode().partition("\n")[2] for each in stored]
    return [{"key": key, "subject": key} if key else None for key in keys]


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
