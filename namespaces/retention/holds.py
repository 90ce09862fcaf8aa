"""What unfinished tasks, and batches and joins that are not complete, still need."""

from dataclasses import dataclass, field

from pydantic_core import from_json

from namespaces.redis.scripts import Script
from namespaces.retention.horizon import Horizon
from namespaces.stores import tasks

_UNFINISHED = Script("retention/unfinished")
_SLICE = 500


@dataclass(slots=True)
class Holds:
    entries: set[int] = field(default_factory=set)
    allowances: set[str] = field(default_factory=set)


async def find(horizon: Horizon) -> Holds:
    holds = Holds()
    # Gatherings come first: one that is completed meanwhile is then found as a task.
    async for page in horizon.board.scan("HSCAN", "gatherings"):
        for gathering in page.values():
            for _, (seq, *_, (_, allowance, _)) in from_json(gathering):
                holds.entries.add(seq)
                holds.allowances.add(allowance)
    numbers = await horizon.board.run(_UNFINISHED)
    for start in range(0, len(numbers), _SLICE):
        for task in await tasks.fetch(horizon.board, numbers[start : start + _SLICE]):
            holds.entries.update(tasks.seqs_of(task))
            holds.allowances.add(task["allowance"])
    return holds
