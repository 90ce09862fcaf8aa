"""Writing memories and votes. `memories.py` has the layout."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from pydantic_core import to_json

from blackboard.model.operations.remembering import NewMemory
from blackboard.model.record import to_micros
from blackboard.model.values import digest
from namespaces.leases import micros
from namespaces.memories import StoredMemory, fetch, name_id
from namespaces.scripts import Script
from namespaces.store import BoardStore
from namespaces.writes import Stamp, encoded

_ADD = Script("memories/add")
_FOLD = Script("memories/fold")
_VOTE = Script("memories/vote")
_REPLY = Script("memories/reply")

_IN_BODY = set(NewMemory.model_fields) - {"namespace", "if_version"}


class Draft(NamedTuple):
    """One memory, ready for the script."""

    namespace: str
    body: dict[str, Any]
    if_version: int | None


def draft(new: NewMemory, source: str, namespace: str) -> Draft:
    body = new.model_dump(include=_IN_BODY, exclude_defaults=True)
    body["source"] = source
    if new.observed_at is not None:
        body["observed_at"] = to_micros(new.observed_at)
    return Draft(namespace, body, new.if_version)


def _mark(namespace: str, body: dict[str, Any]) -> str:
    """The same for a retry of the task, which runs at another time and may cite other sources."""
    lasting = {name: part for name, part in body.items() if name not in ("observed_at", "evidence")}
    return digest(to_json([namespace, lasting]), 20)


async def add(board: BoardStore, stamp: Stamp, drafts: Sequence[Draft]) -> list[StoredMemory]:
    """Raises `VersionMismatch`, with the `index` of the draft at fault."""
    rows = [
        (
            name_id(namespace),
            name_id(body["key"]) if "key" in body else "",
            namespace,
            -1 if if_version is None else if_version,
            micros(body["ttl"]) if "ttl" in body else 0,
            _mark(namespace, body) if "task" in stamp else "",
        )
        for namespace, body, if_version in drafts
    ]
    bodies = (to_json(new.body) for new in drafts)
    reply = await board.run(_ADD, encoded(stamp), to_json(rows), *bodies)
    time, *numbers = map(int, reply.split())
    earlier = await fetch(board, [-seq for seq in numbers[::2] if seq < 0])
    return [
        earlier.get(-seq) or StoredMemory(abs(seq), time, version, new.namespace, new.body)
        for new, seq, version in zip(drafts, numbers[::2], numbers[1::2], strict=True)
    ]


async def fold(board: BoardStore, stamp: Stamp, into: dict[int, int]) -> int:
    """Folds each duplicate into its memory, unless either has changed, and counts them."""
    seqs = [seq for pair in into.items() for seq in pair]
    return int(await board.run(_FOLD, encoded(stamp), *seqs)) if seqs else 0


async def vote(board: BoardStore, stamp: Stamp, on: int | str, ballot: str, cast: str) -> None:
    """Votes on a memory's seq or a topic's id. One vote counts for each `ballot`."""
    kind = "memory" if isinstance(on, int) else "topic"
    await board.run(_VOTE, encoded(stamp), on, kind, ballot, cast)


async def in_steps(
    board: BoardStore, stamp: Stamp, work: Callable[[Stamp], Awaitable[Sequence[int]]]
) -> list[int]:
    """Runs a write of many scripts, unless its key was seen, and gives its counts.

    `work` gets the stamp for each script, and must be safe to begin again.
    """
    if not (reply := await board.run(_REPLY, encoded(stamp))):
        each = stamp.copy()
        each.pop("key", None)
        counts = await work(each)
        reply = await board.run(_REPLY, encoded(stamp), " ".join(map(str, counts)))
    return list(map(int, reply.split()))
