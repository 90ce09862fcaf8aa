"""Finds what unfinished tasks, and incomplete batches and joins, still need."""

from dataclasses import dataclass, field

from pydantic_core import from_json

from namespaces.redis.scripts import Script
from namespaces.retention.cutoff import Cutoff
from namespaces.stores import tasks

_UNFINISHED = Script("retention/list_unfinished_tasks")
_BATCH_SIZE = 500


@dataclass(slots=True)
class InUse:
    entries: set[int] = field(default_factory=set)
    budgets: set[str] = field(default_factory=set)


async def find(cutoff: Cutoff) -> InUse:
    in_use = InUse()
    # Read batches and joins (stored as `gatherings`) first: one that completes meanwhile is then
    # found as a task.
    async for page in cutoff.board.scan("HSCAN", "gatherings"):
        for stored in page.values():
            for _, (seq, *_, (_, budget, _)) in from_json(stored):
                in_use.entries.add(seq)
                in_use.budgets.add(budget)
    numbers = await cutoff.board.run(_UNFINISHED)
    for start in range(0, len(numbers), _BATCH_SIZE):
        for task in await tasks.fetch(cutoff.board, numbers[start : start + _BATCH_SIZE]):
            in_use.entries.update(tasks.seqs_of(task))
            in_use.budgets.add(task["allowance"])
    return in_use
