"""Reading runs. None of it needs a lease."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, get_args

from pydantic_core import from_json

from blackboard.model.errors import NotFound
from blackboard.model.reports import ActionCounts, Report, StageHistory, build_report
from blackboard.model.runs import Action, ActionState, RunSummary, StoredRecord
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.runs import decoding, items
from namespaces.stores.runs.decoding import Stored
from namespaces.stores.runs.items import name_key

_HEADERS = Script("runs/read_headers")
_RECORDS = Script("runs/read_records")
_REPORT_BATCH_SIZE = 1000


async def headers_by_key(board: BoardStore, keys: Iterable[str]) -> dict[str, Stored]:
    """Returns the headers of those runs that exist."""
    unique = set(keys)
    stored = await board.run(_HEADERS, *unique) if unique else []
    return {found["key"]: found for found in map(from_json, filter(None, stored))}


async def header(board: BoardStore, run: str) -> Stored:
    key = name_key(run)
    found = (await headers_by_key(board, [key])).get(key)
    if found is None or "unready" in found:
        raise NotFound(f'The board "{board.name}" has no run "{run}". Check the id.')
    return found


async def summary(board: BoardStore, found: Stored) -> RunSummary:
    outcome = await items.item(board, found["key"] + items.OUTCOME) if found.get("sealed") else None
    return decoding.summary(found, outcome)


async def headers(board: BoardStore, before: int | None, limit: int) -> list[tuple[int, Stored]]:
    """Returns runs with their positions in the order of creation, newest first."""
    top = "+inf" if before is None else f"({before}"
    keys = await board.read("ZREVRANGEBYSCORE", "run_order", top, "-inf", "LIMIT", 0, limit)
    if not keys:
        return []
    positions = await board.read("ZMSCORE", "run_order", *keys)
    found = await headers_by_key(board, map(bytes.decode, keys))
    return [
        (int(float(position)), found[key])
        for position, key in zip(positions, map(bytes.decode, keys), strict=True)
        if position and key in found
    ]


async def records(board: BoardStore, key: str, after: int, limit: int) -> list[StoredRecord]:
    found = await board.run(_RECORDS, key, after, limit, PAGE_BYTES)
    return [decoding.record(from_json(stored)) for stored in found]


async def action(board: BoardStore, run: str, name: str) -> Action:
    key = name_key(run)
    number = await board.read("HGET", "run_items", f"{key}n{name_key(name)}")
    stored = number and await items.item(board, f"{key}x{number.decode()}")
    if stored is None:
        raise NotFound(f'Run "{run}" has no action "{name}". Check its ledger.')
    return decoding.action(stored)


async def report(board: BoardStore, run: str) -> Report:
    """Counts in batches, so that Redis is never blocked for long. Each record is counted once."""
    key = (await header(board, run))["key"]
    histories: Counter[StageHistory] = Counter()
    after = None
    while True:
        batch, after = await items.page(board, "items", key + "o", after, _REPORT_BATCH_SIZE)
        histories.update(map(_history, batch))
        if after is None:
            break
    # Read these after the records, so that they cover every record and stage counted above.
    found, stages = await header(board, run), await items.item(board, key + "S") or []
    histories[frozenset()] += found["records"] - histories.total()
    actions = {
        state: await items.count_in_state(board, items.ACTION, state, key)
        for state in (*get_args(ActionState), "duplicated")
    }
    wheres = {s["name"]: {k: list(v) for k, v in s["where"].items()} for s in stages}
    return build_report(run, decoding.run_state(found), wheres, histories, ActionCounts(**actions))


def _history(stored: dict[str, Any]) -> StageHistory:
    return frozenset((stage, result.get("outcome")) for stage, result in stored.items())
