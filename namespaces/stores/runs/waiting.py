"""What in runs waits for a person: approvals and unknown actions by age, and stopped runs.

| Key | Holds |
|---|---|
| `waiting_since` | the field of each pending approval and unknown action, scored by when it began |
| `run_states` | also `stopped <run's key>`: it is paused, or waits for an action's result |
"""

from typing import Any

from blackboard.model.errors import InvalidInput
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.redis.keys import padded, starting_with
from namespaces.redis.scripts import Script
from namespaces.stores.runs import items

_WITHDRAW = Script("runs/withdraw_approvals")

MAX_SORTED = 10_000
"""With more items waiting than this, they are listed in the index's order."""
_MAX_STOPPED = 1000


async def _members(board: BoardStore, prefix: str, count: int) -> list[str]:
    found = await board.read("ZRANGEBYLEX", "run_states", *starting_with(prefix), "LIMIT", 0, count)
    return [member.decode().removeprefix(prefix) for member in found]


async def oldest_first(
    board: BoardStore, prefix: str, after: str | None, limit: int
) -> tuple[list[Any], str | None] | None:
    """A page of the items in one state, and the next `after`. None if there are too many."""
    fields = await _members(board, prefix, MAX_SORTED + 1)
    if after.startswith(prefix) if after else len(fields) > MAX_SORTED:
        return None
    if after is not None and not after.startswith("@"):
        raise InvalidInput("page must be one that this listing gave.", field="page")
    times = await board.read("ZMSCORE", "waiting_since", *fields) if fields else []
    # An item that an earlier release stored has no time, and is older than all that have one.
    places = {
        f"@{padded(int(float(time or 0)) // 1000)}{field}": field
        for time, field in zip(times, fields, strict=True)
    }
    wanted = sorted(place for place in places if place > (after or ""))
    page: list[Any] = []
    size = 0
    for done, place in enumerate(wanted):
        if len(page) == limit or size > PAGE_BYTES:
            return page, wanted[done - 1]
        if (item := await items.item(board, places[place])) is not None:
            page.append(item)
            size += len(item.get("details", ""))
    return page, None


async def stopped_runs(board: BoardStore) -> list[str]:
    """Their keys. One that a restore has replaced since may be among them."""
    return await _members(board, "stopped ", _MAX_STOPPED)


async def withdraw_approvals(board: BoardStore, tasks: list[str]) -> None:
    """Withdraws what these discarded tasks were waiting for."""
    after = b""
    while after := await board.run(_WITHDRAW, after, *tasks):
        pass
