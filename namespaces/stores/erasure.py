"""Erasing the tracebacks that may quote an erased event. `namespaces/erasure` does all the rest."""

from collections.abc import Sequence

from blackboard.model.events import is_erased
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores import events, tasks

_TRACEBACKS = Script("erasure/erase_tracebacks")


async def erase_tracebacks(board: BoardStore, numbers: Sequence[int] | None = None) -> None:
    """Erases the tracebacks, of these tasks or of all, that may quote an erased event."""
    if numbers is None:
        numbers = list(map(int, await board.read("HKEYS", "task_errors")))
    for start in range(0, len(numbers), 200):
        batch = await tasks.fetch(board, numbers[start : start + 200])
        seqs = (seq for task in batch for seq in tasks.seqs_of(task))
        erased = {event.seq async for event in events.fetch(board, seqs) if is_erased(event)}
        if affected := [
            task["number"] for task in batch if erased.intersection(tasks.seqs_of(task))
        ]:
            await board.run(_TRACEBACKS, *affected)
