"""What the dispatcher keeps between turns. It reads only what a turn touches.

| Key | Holds |
|---|---|
| `chain_budgets` | an allowance → the tasks that have drawn on it |
| `gatherings` | `<trigger key><subject id, for a join>` → a batch or join that is not complete |
| `failure_streaks` | an agent → the different tasks that have failed in a row |
| `known_triggers` | the key of a trigger that has state here → what is needed to wind it up |
"""

from collections.abc import Collection

from pydantic_core import to_json

from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script

_READ = Script("agents/dispatch_state")


async def read(board: BoardStore, **wanted: Collection[str]) -> dict[str, dict[str, bytes]]:
    """The fields that exist, of each named hash, in one round trip."""
    asked = [(name, list(fields)) for name, fields in wanted.items() if fields]
    found: dict[str, dict[str, bytes]] = {name: {} for name in wanted}
    if asked:
        for (name, fields), values in zip(
            asked, await board.run(_READ, to_json(asked)), strict=True
        ):
            found[name] = {f: v for f, v in zip(fields, values, strict=True) if v is not None}
    return found


async def scan(board: BoardStore, key: str, prefix: str = "") -> dict[str, bytes]:
    """The fields of a hash that start with a prefix, which is a digest or empty."""
    pages = board.scan("HSCAN", key, prefix + "*", count=1000)
    return {field.decode(): value async for page in pages for field, value in page.items()}
