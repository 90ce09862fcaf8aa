"""What tasks have cost. Amounts are billionths of a dollar.

| Key | Holds |
|---|---|
| `spending` | `<kind>\\n<name>` → "amount tokens tasks". A run's name is its key |
| `spending_order` | `<kind>\\n<amount, inverted><name>` |
| `promotion_counts` | an attribute's id → its promotions since its first cost |
"""

from collections.abc import Sequence

from blackboard.model.spending import NANOS, Spending, SpendingKind
from blackboard.model.values import attribute_id
from namespaces.board_store import BoardStore
from namespaces.redis.keys import starting_with
from namespaces.redis.scripts import Script
from namespaces.stores.runs.items import name_key
from namespaces.stores.writes import WriteHeader, encoded

_ADD = Script("spending/add")
_DELETE = Script("spending/delete")

_RANK_CHARS = 12


async def add(
    board: BoardStore,
    header: WriteHeader,
    task: int,
    nanos: int,
    tokens: int,
    attribute: str | None,
    run: str | None,
) -> None:
    names = attribute or "", attribute_id(attribute or ""), name_key(run) if run else ""
    await board.run(_ADD, encoded(header), task, nanos, tokens, *names)


async def totals(board: BoardStore, kind: SpendingKind, start: int, count: int) -> list[Spending]:
    """A page of the totals of one kind, highest first."""
    prefix = f"{kind}\n"
    members = await board.read(
        "ZRANGEBYLEX", "spending_order", *starting_with(prefix), "LIMIT", start, count
    )
    names = [member.decode()[len(prefix) + _RANK_CHARS :] for member in members]
    if not names:
        return []
    records = await board.read("HMGET", "spending", *(prefix + name for name in names))
    promotions = [None] * len(names)
    if kind == "attribute":
        promotions = await board.read("HMGET", "promotion_counts", *map(attribute_id, names))
    found = []
    for name, record, promoted in zip(names, records, promotions, strict=True):
        if record is not None:
            nanos, tokens, tasks = map(int, record.split())
            found.append(
                Spending(
                    name=name, usd=nanos / NANOS, tokens=tokens, tasks=tasks, promotions=promoted
                )
            )
    return found


async def names(board: BoardStore, kind: SpendingKind) -> list[str]:
    pages = board.scan("HSCAN", "spending", f"{kind}\n*")
    return [field.decode().partition("\n")[2] async for page in pages for field in page]


async def delete(board: BoardStore, kind: SpendingKind, unwanted: Sequence[str]) -> None:
    for start in range(0, len(unwanted), 500):
        batch = unwanted[start : start + 500]
        await board.run(_DELETE, kind, *(x for name in batch for x in (name, attribute_id(name))))
