"""Stored webhooks. `lua/lib/webhooks.lua` describes the keys."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic_core import from_json, to_json

from blackboard.model.events import types_matching
from blackboard.model.operations.webhooks import AddWebhook
from blackboard.model.webhooks import MAX_WEBHOOKS
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.leases import micros
from namespaces.stores.writes import WriteHeader, encoded

_ADD = Script("webhooks/add")
_REMOVE = Script("webhooks/remove")
_LOAD = Script("webhooks/load")
_SCAN = Script("webhooks/scan_log")
_ADVANCE = Script("webhooks/advance")
_FAIL = Script("webhooks/record_failure")


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredWebhook:
    id: str
    url: str = field(repr=False)
    secret: str = field(repr=False)
    types: list[str]
    by: str
    created: int
    after: int
    delivered: int = 0
    missed: int = 0
    failures: int = 0
    error: str | None = None
    retry_at: int = 0
    is_disabled: bool = False
    is_held: bool
    pause: float
    """Seconds until `retry_at`, when it was read."""


class Position(NamedTuple):
    seq: int
    time: int
    """Of that entry, or 0 if it was trimmed. It tells whether a failover has replaced the entry."""


class Backlog(NamedTuple):
    """A page of the log after a webhook's cursor."""

    first: int
    """The oldest seq in the log."""
    end: Position
    head: int
    matches: list[Position]


async def add(
    board: BoardStore, header: WriteHeader, request: AddWebhook, *, id: str, secret: str
) -> str:
    """Returns its id, which for a request that was resent is the earlier one."""
    record = {"url": request.url, "types": request.types, "secret": secret, "by": header["source"]}
    after = "" if request.after is None else request.after
    added: bytes = await board.run(_ADD, encoded(header), id, to_json(record), after, MAX_WEBHOOKS)
    return added.decode()


async def remove(board: BoardStore, header: WriteHeader, id: str) -> None:
    await board.run(_REMOVE, encoded(header), id)


async def ids(board: BoardStore) -> set[str]:
    return {id.decode() for id in await board.read("HKEYS", "webhooks")}


async def load(board: BoardStore, *wanted: str) -> list[StoredWebhook]:
    """Those that exist of the wanted ones, or else all, oldest first."""
    now, *rows = await board.run(_LOAD, *wanted)
    found = []
    for id, record, stored_state, is_held in rows:
        state = from_json(stored_state)
        state |= {name: int(state.get(name, 0)) for name in ("created", "retry_at")}
        pause = max(state["retry_at"] - now, 0) / 1e6
        fields = {**from_json(record), **state}
        found.append(StoredWebhook(id=id.decode(), is_held=bool(is_held), pause=pause, **fields))
    return sorted(found, key=lambda webhook: webhook.created)


async def get(board: BoardStore, id: str) -> StoredWebhook | None:
    return next(iter(await load(board, id)), None)


async def backlog(board: BoardStore, webhook: StoredWebhook) -> Backlog:
    """Finds the next entries of the webhook's types, without reading their records."""
    types = {type for pattern in webhook.types or ["*"] for type in types_matching(pattern)}
    first, head, end, *matches = await board.run(_SCAN, webhook.after, *types)
    return Backlog(first, Position(*end), head, [Position(*match) for match in matches])


async def advance(
    board: BoardStore, id: str, after: int, to: Position, *, delivered: bool, missed: int = 0
) -> bool:
    """Moves the cursor, if it is still at `after`."""
    return bool(await board.run(_ADVANCE, id, after, *to, int(delivered), missed))


async def record_failure(
    board: BoardStore, id: str, after: int, error: str, pause: float | None
) -> None:
    """Without a `pause` until the next attempt, the webhook is disabled."""
    await board.run(_FAIL, id, after, error, "" if pause is None else micros(pause))
