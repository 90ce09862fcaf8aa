"""The dispatch stage's state between turns. A turn reads only the fields that it touches.

| Key | Holds |
|---|---|
| `chain_budgets` | a budget key → the number of tasks counted against it; `$<key>` → their cost |
| `gatherings` | `<trigger key><subject id, for a join>` → an incomplete batch or join |
| `failure_streaks` | an agent → the distinct tasks that have failed in a row |
| `known_triggers` | a stateful trigger's key → its agent and fields, for cleanup after removal |
"""

from collections.abc import Collection, Sequence

from pydantic_core import to_json

from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script

_READ = Script("tasks/read_dispatch_state")

# The storage format calls an event buffer a "gathering".
BUFFERS = "gatherings"
BUFFER_TIMER = "gathering"
TICK_TIMER = "tick"


async def read(board: BoardStore, **wanted: Collection[str]) -> list[dict[str, bytes]]:
    """Returns the wanted fields that exist, for each named hash in order, in one round trip."""
    found: dict[str, dict[str, bytes]] = {name: {} for name in wanted}
    if queries := [(name, list(fields)) for name, fields in wanted.items() if fields]:
        replies = await board.run(_READ, to_json(queries))
        for (name, fields), values in zip(queries, replies, strict=True):
            found[name] = {f: v for f, v in zip(fields, values, strict=True) if v is not None}
    return list(found.values())


async def scan(board: BoardStore, key: str, prefix: str = "") -> dict[str, bytes]:
    """Returns the fields of a hash that start with a prefix, which must be a digest or empty."""
    pages = board.scan("HSCAN", key, prefix + "*", count=1000)
    return {field.decode(): value async for page in pages for field, value in page.items()}


async def superseded(board: BoardStore, seqs: Sequence[int]) -> dict[int, float]:
    """For those of the observations that their source has replaced, the seq that replaced them."""
    scores = await board.read("ZMSCORE", "superseded", *seqs) if seqs else []
    return {seq: float(score) for seq, score in zip(seqs, scores, strict=True) if score}


async def observation_ends(board: BoardStore, seqs: Sequence[int]) -> dict[int, int]:
    """For those of the observations that were retracted or have expired, the seq of that entry."""
    ends = await board.read("HMGET", "observation_ends", *seqs) if seqs else []
    return {seq: int(end.split()[-1]) for seq, end in zip(seqs, ends, strict=True) if end}


async def timer(board: BoardStore, kind: str, id: str) -> int | None:
    """When a timer is due, if it is set."""
    due = await board.read("ZSCORE", "timers", f"{kind} {id}")
    return None if due is None else int(float(due))
