"""Which topics rest on which, and whether premises hold. It stores hashes and seqs only.

An observation is in the index until it is retracted, expires or is deleted.

| Key | Holds |
|---|---|
| `premises` | seq → the id of its topic, and those of its premises' topics |
| `dependants` | `<premise's topic id><topic id><padded seq>` |
| `premises_by_topic` | `<topic id><premise's topic id><padded seq>` |
| `premise_changes` | the id of a changed topic → the last of its dependants that the controller has weighed |
"""  # noqa: E501

import asyncio
from collections.abc import Collection, Iterable, Mapping
from itertools import chain

from blackboard.model.topics.premises import holds, row_of, topic_of
from blackboard.model.topics.versions import FindingState, TopicVersion, decode
from blackboard.model.values import TOPIC_ID_CHARS
from namespaces.board_store import BoardStore
from namespaces.redis.keys import starting_with
from namespaces.redis.scripts import Script
from namespaces.stores import topics
from namespaces.stores.memories import StoredMemory

_DEPENDANTS = Script("premises/list_dependants")

_PAGE_SIZE = 100
_MAX_VERSIONS = 5000


async def exist(board: BoardStore) -> bool:
    return bool(await board.read("EXISTS", "dependants"))


async def unfinished(board: BoardStore) -> dict[str, str]:
    pages = board.scan("HSCAN", "premise_changes", count=2000)
    return {id.decode(): after.decode() async for page in pages for id, after in page.items()}


async def dependants(
    board: BoardStore, starts: Mapping[str, str], count: int, *, each: int
) -> dict[str, list[str]]:
    """For the first of these topics, the ids of those that rest on it and follow its start.

    It lists at most `count` in all, and `each` for one topic.
    """
    found = await board.run(_DEPENDANTS, count, each, *chain.from_iterable(starts.items()))
    return {
        id: [ids[at : at + TOPIC_ID_CHARS].decode() for at in range(0, len(ids), TOPIC_ID_CHARS)]
        for id, ids in zip(starts, found, strict=False)
    }


async def is_linked(board: BoardStore, topic: str, premise_topic: str) -> bool:
    return bool(await board.read("ZLEXCOUNT", "dependants", *starting_with(premise_topic + topic)))


async def versions_of(
    board: BoardStore, premises: Iterable[str], at: int | None = None
) -> dict[str, TopicVersion]:
    """The versions of the premises' topics."""
    ids, found = list(set(map(topic_of, premises))), dict[str, TopicVersion]()
    for start in range(0, len(ids), _PAGE_SIZE):
        some = ids[start : start + _PAGE_SIZE]
        scans = await asyncio.gather(
            *(topics.scan(board, prefix=id, at=at, count=1) for id in some)
        )
        for versions, _ in scans:
            found.update(versions)
    return found


async def suspended(
    board: BoardStore, memories: Iterable[StoredMemory], at: int | None = None
) -> set[int]:
    """The seqs of those of the memories that rest on a finding that is not promoted."""
    given = {memory.seq: memory.body["given"] for memory in memories if "given" in memory.body}
    ids = set(chain.from_iterable(given.values()))
    versions = await versions_of(board, ids, at)
    fallen = {id for id in ids if not holds(id, versions.get(topic_of(id)))}
    return {seq for seq, own in given.items() if not fallen.isdisjoint(own)}


async def last_row(board: BoardStore, premise: str) -> FindingState | None:
    """A finding as its topic last had it, even if all its sources have since changed their mind."""
    low, high = starting_with(topic_of(premise))
    for _ in range(_MAX_VERSIONS // _PAGE_SIZE):
        page = await board.read("ZREVRANGEBYLEX", "versions", high, low, "LIMIT", 0, _PAGE_SIZE)
        # A version that is stored as a delta has at least the rows and ids that are new in it.
        for member in page:
            if row := row_of(premise, decode([member.decode()])):
                return row
        if len(page) < _PAGE_SIZE:
            break
        high = b"(" + page[-1]
    return None


async def first_unknown(board: BoardStore, premises: Collection[str]) -> str | None:
    """The first of these ids that no finding has, or has had in the history that is kept."""
    versions = await versions_of(board, premises)
    for id in premises:
        version = versions.get(topic_of(id))
        if version is None or not (row_of(id, version) or await last_row(board, id)):
            return id
    return None
