"""Erasing memories and observations. The log keeps its entries, which hold only ids."""

from collections.abc import Sequence

from pydantic_core import to_json

from blackboard.model.events import is_erased
from blackboard.model.rights import is_private
from blackboard.model.values import attribute_id, subject_id, value_key
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores import events, tasks, topic_commands, topics
from namespaces.stores.observations import StoredObservation
from namespaces.stores.runs import suppressions
from namespaces.stores.writes import WriteHeader, encoded

_MEMORIES = Script("forgetting/memories")
_OBSERVATIONS = Script("forgetting/observations")
_VECTORS = Script("forgetting/vectors")
_SOURCE = Script("forgetting/source")
_TRACEBACKS = Script("forgetting/tracebacks")


async def erase_memories(board: BoardStore, write_header: WriteHeader, seqs: Sequence[int]) -> int:
    """A current memory takes its history with it. Gives the number of records that went."""
    return int(await board.run(_MEMORIES, encoded(write_header), *seqs)) if seqs else 0


async def erase_observations(
    board: BoardStore, write_header: WriteHeader, stored: Sequence[StoredObservation]
) -> int:
    rows = [
        (
            one.seq,
            subject_id(one.subject),
            attribute_id(one.attribute),
            "" if is_private(one.namespace) else value_key(one.value),
            one.mark or "",
        )
        for one in stored
    ]
    return int(await board.run(_OBSERVATIONS, encoded(write_header), to_json(rows))) if rows else 0


async def erase_subject(board: BoardStore, subject: str) -> None:
    """Erases what spells a subject apart from observations: rulings, merges and questions.

    If it is a suppressed address, only the hash is left of that.
    """
    ids: list[str] = []
    after: str | None = ""
    while after is not None:
        found, after = await topics.scan(board, after, prefix=subject_id(subject))
        ids += found
    await topic_commands.erase_subject(board, subject)
    await suppressions.forget(board, subject)
    for start in range(0, len(ids), 500):
        await board.run(_VECTORS, *ids[start : start + 500])


async def erase_source(board: BoardStore, write_header: WriteHeader, source: str) -> None:
    """Has the controller drop the source's learned reliability."""
    await board.run(_SOURCE, encoded(write_header), source)


async def erase_tracebacks(board: BoardStore, numbers: Sequence[int] | None = None) -> None:
    """Of these tasks, or of all: the tracebacks that may quote an event which was erased."""
    if numbers is None:
        numbers = list(map(int, await board.read("HKEYS", "task_errors")))
    for start in range(0, len(numbers), 200):
        some = await tasks.fetch(board, numbers[start : start + 200])
        seqs = (seq for task in some for seq in tasks.seqs_of(task))
        void = {event.seq async for event in events.pick(board, seqs) if is_erased(event)}
        if doomed := [task["number"] for task in some if void.intersection(tasks.seqs_of(task))]:
            await board.run(_TRACEBACKS, *doomed)
