"""What the controller keeps of topics. It holds digests and numbers, never content.

| Key | Holds |
|---|---|
| `versions` | every version of every topic; see `model/topics/versions.py` |
| `conflicts` | the ids of contested topics, scored in the order in which they opened |
| `training_samples` | the ids of the topics that a refit reads and ranks again |
| `superseded` | the seqs of says that were replaced, scored by the seq that replaced them |
| `tallies` | topic id → the running sums of a large topic |
| `echoes` | seq → the hand and the roots of an observation that cites |
| `weights`, `sources` | what is learned about sources, and their names |
| `asks` | topic id → the state of an open question |
| `corroboration` | `agenda` → the background work that is due |
"""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic_core import from_json

from blackboard.model.rights import is_private
from blackboard.model.topics.versions import TopicVersion, decode
from blackboard.model.topics.votes import CurrentVotes, Provenance, Vote, link, number_in
from blackboard.model.values import SUBJECT_ID_CHARS, TOPIC_ID_CHARS, VALUE_KEY_CHARS, value_key
from namespaces.board_store import BoardStore
from namespaces.redis.keys import padded, starting_with
from namespaces.redis.scripts import Script
from namespaces.stores import observations
from namespaces.stores.observations import StoredObservation

_LOAD = Script("topics/load")
_SCAN = Script("topics/scan")
_HISTORY = Script("topics/history")
_CONFLICTS = Script("topics/conflicts")
_RESUME = Script("topics/resume")

_PAGE = 500
_SEQ = TOPIC_ID_CHARS + VALUE_KEY_CHARS


class StoredTopic(NamedTuple):
    version: TopicVersion
    standing: list[tuple[int, str]]
    """The seq and value key of says that stand, oldest first."""
    tally: str | None


class CorroborationState(NamedTuple):
    agenda: bytes
    policies: list[int]
    asks: dict[str, bytes]


def standing_member(topic: str, key: str, seq: int) -> str:
    return f"{topic}{key}{padded(seq)}"


async def resume(board: BoardStore) -> CorroborationState:
    agenda, policies, asks = await board.run(_RESUME)
    by_topic = {topic.decode(): ask for topic, ask in zip(asks[::2], asks[1::2], strict=True)}
    return CorroborationState(agenda, [int(seq) for seq in policies], by_topic)


async def load(
    board: BoardStore, ids: Iterable[str], *, at: int | None = None, whole: bool = False
) -> tuple[dict[str, StoredTopic], int]:
    """Those of the topics that exist, and the controller's cursor when they were read.

    Without `whole`, a crowded topic gives a sample of its says. With `at`, it gives none.
    """
    reply = await board.run(
        _LOAD, "" if at is None else at, "whole" if whole else "sample", "".join(ids)
    )
    text, *found = from_json(reply)
    cursor, kept = int(text), {}
    for version, joined, tally in found:
        topic, members = version[0][:TOPIC_ID_CHARS], joined.split()
        more = members
        while whole and len(more) == _PAGE:
            more = await _range(board, "standing", f"({members[-1]}", starting_with(topic)[1])
            members.extend(more)
        standing = sorted((int(m[_SEQ:], 16), m[TOPIC_ID_CHARS:_SEQ]) for m in members)
        standing = [say for say in standing if say[0] <= cursor]
        kept[topic] = StoredTopic(decode(version), standing, tally or None)
    return kept, cursor if at is None else at


async def _range(board: BoardStore, key: str, low: str | bytes, high: str | bytes) -> list[str]:
    members = await board.read("ZRANGEBYLEX", key, low, high, "LIMIT", 0, _PAGE)
    return [member.decode() for member in members]


async def scan(
    board: BoardStore,
    after: str = "",
    *,
    prefix: str = "",
    at: int | None = None,
    count: int = 200,
) -> tuple[dict[str, TopicVersion], str | None]:
    """Some topics whose ids start with `prefix` and follow `after`, and where to go on."""
    low, high = starting_with(prefix)
    if after:
        low = max(low, b"[" + after.encode() + b"\xff")
    last, *found = from_json(await board.run(_SCAN, "" if at is None else at, low, high, count))
    versions = {members[0][:TOPIC_ID_CHARS]: decode(members) for members in found}
    return versions, last or None


async def training_samples(board: BoardStore, after: str, count: int) -> list[str]:
    members = await board.read("ZRANGEBYLEX", "lessons", f"({after}", "+", "LIMIT", 0, count)
    return [member.decode() for member in members]


async def history(board: BoardStore, topic: str, most: int) -> list[TopicVersion]:
    """A topic's versions, oldest first, evenly sampled."""
    found = await board.run(_HISTORY, topic, most)
    return [decode([member.decode() for member in members]) for members in found]


async def conflicts(board: BoardStore, before: int | None, count: int) -> dict[str, int]:
    """Contested topics with their places, newest first."""
    found = await board.run(_CONFLICTS, "+inf" if before is None else f"({before}", count)
    return {id.decode(): int(place) for id, place in zip(found[::2], found[1::2], strict=True)}


async def count_conflicts(board: BoardStore) -> int:
    return int(await board.read("ZCARD", "conflicts"))


async def is_asked(board: BoardStore, topic: str) -> bool:
    return bool(await board.read("HEXISTS", "asks", topic))


async def weights(board: BoardStore, keys: Sequence[str] | None = None) -> dict[str, Any]:
    """The records of what is learned: these, or all."""
    if keys is not None:
        found = await board.read("HMGET", "weights", *keys) if keys else []
        return {key: from_json(record) for key, record in zip(keys, found, strict=True) if record}
    pages = board.scan("HSCAN", "weights", count=2000)
    return {key.decode(): from_json(record) async for page in pages for key, record in page.items()}


async def source_names(board: BoardStore, after: str, count: int) -> list[str]:
    members = await board.read("ZRANGEBYLEX", "sources", f"({after}", "+", "LIMIT", 0, count)
    return [member.decode() for member in members]


def is_echo(stored: StoredObservation) -> bool:
    """With an origin of its own, an observation that cites is still first-hand."""
    return bool(stored.cites) and stored.origin is None


async def echoes(board: BoardStore, stored: Iterable[StoredObservation]) -> dict[int, str]:
    """The records of the echoes among these observations."""
    seqs, found = [one.seq for one in stored if is_echo(one)], {}
    for start in range(0, len(seqs), _PAGE):
        some = seqs[start : start + _PAGE]
        records = await board.read("HMGET", "echoes", *some)
        found.update({seq: r.decode() for seq, r in zip(some, records, strict=True) if r})
    return found


def echo_record(hand: Provenance, roots: Iterable[str]) -> str:
    return " ".join([str(int(hand)), *roots])


def vote_of(stored: StoredObservation, echo: str | None = None) -> Vote:
    links: tuple[str, ...] = ()
    hand = Provenance.FIRST
    if echo is not None:
        kind, *roots = echo.split()
        hand, links = Provenance(int(kind)), tuple(roots)
    if stored.origin is not None:
        links += (link("origin", stored.origin),)
    if stored.group is not None:
        links += (link("group", stored.group),)
    value = stored.value
    return Vote(
        stored.seq, stored.source, value_key(value), stored.confidence, stored.refutes,
        stored.observed_at, number_in(value), stored.group, links,
        Provenance.REPEATED if stored.restates else hand,
    )  # fmt: skip


async def replay(
    board: BoardStore, topic: str, at: int, many: bool, unstored: Mapping[int, str] | None = None
) -> CurrentVotes:
    """The says that stood at a seq, worked out from all that was ever observed on the topic.

    `unstored` has the records of echoes that the controller has yet to commit.
    """
    subject, attribute = topic[:SUBJECT_ID_CHARS], topic[SUBJECT_ID_CHARS:]
    says, low = CurrentVotes(many), f"[{subject}"
    endings: list[tuple[int, Vote]] = []

    def end_until(seq: int) -> None:
        while endings and endings[0][0] <= seq:
            _, say = heapq.heappop(endings)
            says.remove(say.seq, say.source, say.key)

    while page := await _range(
        board, "observations_by_subject", low, f"({subject}{padded(at + 1)}"
    ):
        low = f"({page[-1]}"
        seqs = [int(m[len(subject) : -len(attribute)], 16) for m in page if m.endswith(attribute)]
        while seqs:
            some, looked = await observations.fetch_some(board, seqs)
            seqs, cited = seqs[looked:], await echoes(board, some)
            cited.update(unstored or {})
            for stored in some:
                if not is_private(stored.namespace):
                    end_until(stored.seq)
                    says.add(say := vote_of(stored, cited.get(stored.seq)))
                    if stored.ended_at is not None:
                        heapq.heappush(endings, (stored.ended_at, say))
    end_until(at)
    return says
