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

_MEMORIES = Script("erasure/erase_memories")
_OBSERVATIONS = Script("erasure/erase_observations")
_VECTORS = Script("erasure/erase_vectors")
_SOURCE = Script("erasure/erase_source")
_TRACEBACKS = Script("erasure/erase_tracebacks")


async def erase_memories(board: BoardStore, header: WriteHeader, seqs: Sequence[int]) -> int:
    """Erases memories, a current one with its history. Returns the number of records erased."""
    return int(await board.run(_MEMORIES, encoded(header), *seqs)) if seqs else 0


async def erase_observations(
    board: BoardStore, header: WriteHeader, stored: Sequence[StoredObservation]
) -> int:
    rows = [
        (
            observation.seq,
            subject_id(observation.subject),
            attribute_id(observation.attribute),
            "" if is_private(observation.namespace) else value_key(observation.value),
            observation.mark or "",
        )
        for observation in stored
    ]
    return int(await board.run(_OBSERVATIONS, encoded(header), to_json(rows))) if rows else 0


async def erase_subject(board: BoardStore, subject: str) -> None:
    """Erases a subject's rulings, merges, questions and vectors, but not its observations.

    If the subject is a suppressed address, only its hash is kept.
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


async def erase_source(board: BoardStore, header: WriteHeader, source: str) -> None:
    """Makes the controller drop the source's learned reliability."""
    await board.run(_SOURCE, encoded(header), source)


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
