"""The unfinished work that a restore holds until an operator releases it.

| Field of `held` | Holds |
|---|---|
| `run <key>` | when the run was last updated before the restore paused it |
| `task <number>` | nothing |
| `schedule <trigger key>` | when its missed tick was due |
| `webhook <id>` | nothing |

Until the release, `restored_seq` in `meta` is the last restored event. A new task that follows from
it, or from an earlier one, is held too.
"""

from collections.abc import AsyncIterator

from pydantic_core import from_json

from blackboard.model.dispatch import task_id
from blackboard.model.operations.archives import HeldItem, HeldWork
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores import tasks, webhooks
from namespaces.stores.replies import pairs

_RELEASE = Script("archives/release_held")


async def page(board: BoardStore, cursor: int, count: int) -> tuple[list[HeldItem], int]:
    """Returns some of what is still held, and the next cursor, which is 0 at the end."""
    next_cursor, flat = await board.read("HSCAN", "held", str(cursor), "COUNT", count)
    ids: dict[str, list[str]] = {"run": [], "task": [], "schedule": [], "webhook": []}
    for member, _ in pairs(flat):
        kind, _, id = member.decode().partition(" ")
        ids[kind].append(id)
    return [item async for item in _still_held(board, ids)], int(next_cursor)


async def _still_held(board: BoardStore, ids: dict[str, list[str]]) -> AsyncIterator[HeldItem]:
    """An operator may have resumed, cancelled or discarded single items."""
    for run in map(from_json, await _records(board, "runs", ids["run"])):
        if run.get("paused"):
            yield HeldItem(kind="run", id=run["id"], agent=run["source"])
    for task in await tasks.fetch(board, sorted(map(int, ids["task"]))):
        if task.get("why") in ("restored", "suspended"):
            yield HeldItem(kind="task", id=task_id(task["number"]), agent=task["agent"])
    for agent, trigger in map(from_json, await _records(board, "known_triggers", ids["schedule"])):
        yield HeldItem(kind="schedule", id=trigger["handler"], agent=agent)
    for webhook in await webhooks.load(board, *ids["webhook"]) if ids["webhook"] else ():
        yield HeldItem(kind="webhook", id=webhook.id, agent=webhook.by)


async def _records(board: BoardStore, key: str, fields: list[str]) -> list[bytes]:
    return list(filter(None, await board.read("HMGET", key, *fields))) if fields else []


async def release(board: BoardStore) -> HeldWork:
    cursor, totals = None, [0, 0, 0, 0]
    while cursor != b"0":
        cursor, *counts = await board.run(_RELEASE, cursor or 0)
        totals = [total + count for total, count in zip(totals, counts, strict=True)]
    return HeldWork(runs=totals[0], tasks=totals[1], schedules=totals[2], webhooks=totals[3])
