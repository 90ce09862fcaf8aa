"""The controller's stored state of topics. It holds digests and numbers, never content.

| Key | Holds |
|---|---|
| `versions` | every version of every topic; see `model/topics/versions.py` |
| `topics_by_attribute` | every topic: `<attribute id><subject id>` |
| `alike_topics` | likewise, the topics whose values seem to be wordings that need a match rule |
| `standing` | the current votes: `<topic id><value key><padded seq>` |
| `superseded` | the seqs of votes that were replaced, scored by the seq that replaced them |
| `conflicts` | the ids of contested topics, scored in the order in which they opened |
| `lessons` | the ids of the training samples: the topics that a refit reads and ranks again |
| `tallies` | topic id → the running totals of a large topic |
| `echoes` | seq → the provenance and the root links of an observation that cites or repeats |
| `weights`, `sources` | what is learned about sources, and their names |
| `asks` | topic id → the state of an open question |
| `corroboration` | `agenda` → the background work that is due; `sets <attribute id>` → its rates |
"""

import heapq
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic_core import from_json

from blackboard.model.parts import group_of_parts, owner_of
from blackboard.model.rights import is_private
from blackboard.model.topics.items import item_ref, record_seq
from blackboard.model.topics.similar import MAX_SIMILAR_CHARS
from blackboard.model.topics.versions import TopicVersion, decode
from blackboard.model.topics.votes import CurrentVotes, Provenance, Vote, link, number_in
from blackboard.model.values import (
    SUBJECT_ID_CHARS,
    TOPIC_ID_CHARS,
    VALUE_KEY_CHARS,
    attribute_id,
    value_key,
)
from namespaces.board_store import BoardStore
from namespaces.redis.keys import padded, starting_with
from namespaces.redis.scripts import Script
from namespaces.stores import observations
from namespaces.stores.observations import StoredObservation
from namespaces.stores.replies import pairs

_LOAD = Script("findings/load_topics")
_SCAN = Script("findings/scan_topics")
_HISTORY = Script("findings/read_history")
_CONFLICTS = Script("findings/list_conflicts")
_RESUME = Script("findings/read_controller_state")

_PAGE_SIZE = 500
_NO_OPTIONAL_FIELDS = tuple(StoredObservation._field_defaults.values())
_REQUIRED_FIELDS = len(StoredObservation._fields) - len(_NO_OPTIONAL_FIELDS)
_SEQ_START = TOPIC_ID_CHARS + VALUE_KEY_CHARS


class StoredTopic(NamedTuple):
    version: TopicVersion
    votes: list[tuple[int, str]]
    """The seq and value key of each current vote, oldest first."""
    totals: str | None


class CorroborationState(NamedTuple):
    work: bytes
    policies: list[int]
    questions: dict[str, bytes]


def vote_member(topic: str, key: str, seq: int) -> str:
    return f"{topic}{key}{padded(seq)}"


def attribute_member(topic: str) -> str:
    return topic[SUBJECT_ID_CHARS:] + topic[:SUBJECT_ID_CHARS]


def _topic_of(member: str) -> str:
    return member[-SUBJECT_ID_CHARS:] + member[:-SUBJECT_ID_CHARS]


async def of_attribute(
    board: BoardStore, attribute: str, after: str = "", count: int = _PAGE_SIZE
) -> list[str]:
    """The ids of some of an attribute's topics, in order, from the one that follows `after`."""
    return await of_attribute_id(board, attribute_id(attribute), after, count)


async def of_attribute_id(board: BoardStore, attribute: str, after: str, count: int) -> list[str]:
    low, high = starting_with(attribute)
    start = f"({attribute_member(after)}" if after else low
    return list(map(_topic_of, await _range(board, "topics_by_attribute", start, high, count)))


async def next_attribute(board: BoardStore, after: str) -> str | None:
    """The id of the first attribute with topics that follows the id `after`."""
    start = b"[" + starting_with(after)[1][1:] if after else "-"
    found = await _range(board, "topics_by_attribute", start, "+", 1)
    return found[0][:-SUBJECT_ID_CHARS] if found else None


class AlikeTopics(NamedTuple):
    example: str
    alike: int
    total: int


async def alike_by_attribute(board: BoardStore, max_attributes: int) -> list[AlikeTopics]:
    """For each attribute that has topics whose values seem to need a match rule, their number."""
    found: list[AlikeTopics] = []
    start: str | bytes = "-"
    while len(found) < max_attributes and (
        first := await _range(board, "alike_topics", start, "+", 1)
    ):
        low, high = starting_with(first[0][:-SUBJECT_ID_CHARS])
        alike = await board.read("ZLEXCOUNT", "alike_topics", low, high)
        total = await board.read("ZLEXCOUNT", "topics_by_attribute", low, high)
        found.append(AlikeTopics(_topic_of(first[0]), int(alike), int(total)))
        start = high
    return found


async def resume(board: BoardStore) -> CorroborationState:
    work, policies, questions = await board.run(_RESUME)
    by_topic = {topic.decode(): question for topic, question in pairs(questions)}
    return CorroborationState(work, [int(seq) for seq in policies], by_topic)


async def load(
    board: BoardStore, ids: Iterable[str], *, at: int | None = None, all_votes: bool = False
) -> tuple[dict[str, StoredTopic], int]:
    """Those of the topics that exist, and the controller's cursor when they were read.

    Without `all_votes`, a large topic has a sample of its votes. With `at`, it has none.
    """
    reply = await board.run(
        _LOAD, "" if at is None else at, "whole" if all_votes else "sample", "".join(ids)
    )
    text, *found = from_json(reply)
    cursor, topics = int(text), {}
    for version, joined, totals in found:
        topic, members = version[0][:TOPIC_ID_CHARS], joined.split()
        more = members
        while all_votes and len(more) == _PAGE_SIZE:
            more = await _range(board, "standing", f"({members[-1]}", starting_with(topic)[1])
            members.extend(more)
        votes = sorted((int(m[_SEQ_START:], 16), m[TOPIC_ID_CHARS:_SEQ_START]) for m in members)
        votes = [vote for vote in votes if vote[0] <= cursor]
        topics[topic] = StoredTopic(decode(version), votes, totals or None)
    return topics, cursor if at is None else at


async def active(board: BoardStore, topic: str, at: int) -> list[tuple[int, str]]:
    """The seq and value key of the observations up to `at` that are indexed as current."""
    (low, high), found = starting_with(topic), []
    while page := await _range(board, "standing", low, high):
        low = f"({page[-1]}".encode()
        found += [(int(m[_SEQ_START:], 16), m[TOPIC_ID_CHARS:_SEQ_START]) for m in page]
    return [vote for vote in found if vote[0] <= at]


async def any_observation(board: BoardStore, topic: str) -> int | None:
    found = await _range(board, "standing", *starting_with(topic), 1)
    return int(found[0][_SEQ_START:], 16) if found else None


async def _range(
    board: BoardStore, key: str, low: str | bytes, high: str | bytes, count: int = _PAGE_SIZE
) -> list[str]:
    members = await board.read("ZRANGEBYLEX", key, low, high, "LIMIT", 0, count)
    return [member.decode() for member in members]


async def scan(
    board: BoardStore, after: str = "", *, prefix: str = "", at: int | None = None, count: int = 200
) -> tuple[dict[str, TopicVersion], str | None]:
    """Some topics whose ids start with `prefix` and follow `after`, and the next `after`."""
    low, high = starting_with(prefix)
    if after:
        low = max(low, b"[" + after.encode() + b"\xff")
    last, *found = from_json(await board.run(_SCAN, "" if at is None else at, low, high, count))
    versions = {members[0][:TOPIC_ID_CHARS]: decode(members) for members in found}
    return versions, last or None


async def training_samples(board: BoardStore, after: str, count: int) -> list[str]:
    return await _range(board, "lessons", f"({after}", "+", count)


async def history(board: BoardStore, topic: str, max_versions: int) -> list[TopicVersion]:
    """A topic's versions, oldest first, evenly sampled."""
    found = await board.run(_HISTORY, topic, max_versions)
    return [decode([member.decode() for member in members]) for members in found]


async def conflicts(board: BoardStore, before: int | None, count: int) -> dict[str, int]:
    """Contested topics with their positions, newest first."""
    found = await board.run(_CONFLICTS, "+inf" if before is None else f"({before}", count)
    return {id.decode(): int(position) for id, position in pairs(found)}


async def count_conflicts(board: BoardStore) -> int:
    return int(await board.read("ZCARD", "conflicts"))


async def is_asked(board: BoardStore, topic: str) -> bool:
    return bool(await board.read("HEXISTS", "asks", topic))


async def weights(board: BoardStore, keys: Sequence[str] | None = None) -> dict[str, Any]:
    """The learned records with these keys, or all."""
    if keys is not None:
        found = await board.read("HMGET", "weights", *keys) if keys else []
        return {key: from_json(record) for key, record in zip(keys, found, strict=True) if record}
    pages = board.scan("HSCAN", "weights", count=2000)
    return {key.decode(): from_json(record) async for page in pages for key, record in page.items()}


async def source_names(board: BoardStore, after: str, count: int) -> list[str]:
    return await _range(board, "sources", f"({after}", "+", count)


def is_echo(stored: StoredObservation) -> bool:
    """With an origin of its own, an observation that cites is still first-hand."""
    return bool(stored.cites) and stored.origin is None


async def echoes(board: BoardStore, stored: Iterable[StoredObservation]) -> dict[int, str]:
    """The records of the echoes and repeats among these observations."""
    refs = [each.seq for each in stored]
    found = {}
    for start in range(0, len(refs), _PAGE_SIZE):
        some = refs[start : start + _PAGE_SIZE]
        records = await board.read("HMGET", "echoes", *map(record_seq, some))
        found.update({seq: r.decode() for seq, r in zip(some, records, strict=True) if r})
    return found


def echo_record(provenance: Provenance, roots: Iterable[str], shown: Iterable[str]) -> str:
    """`shown` has the keys of the other wordings that it cites on its own topic."""
    return " ".join([str(int(provenance)), *roots, *(f"={key}" for key in shown)])


def with_own_items(echo: str | None, keys: Iterable[str]) -> str:
    """Adds to a record what its source had said before it was shown it: no echoes."""
    return " ".join([echo or str(int(Provenance.ORIGINAL)), *(f"!{key}" for key in keys)])


def with_since(echo: str | None, seq: int) -> str:
    """Adds to a record the seq at which its source first said what it repeats."""
    return f"{echo or int(Provenance.ORIGINAL)} @{seq}"


def vote_of(stored: StoredObservation, echo: str | None = None) -> Vote:
    seq, source, value = stored.seq, stored.source, stored.value
    confidence, observed = stored.confidence, stored.observed_at
    text = value[:MAX_SIMILAR_CHARS] if type(value) is str else ""
    if echo is None and stored[_REQUIRED_FIELDS:] == _NO_OPTIONAL_FIELDS:
        return tuple.__new__(Vote, (
            seq, source, value_key(value), confidence, False, observed, number_in(value), None, (),
            Provenance.ORIGINAL, (), text, None, (), 0,
        ))  # fmt: skip
    links: tuple[str, ...] = ()
    since = 0
    provenance, shown, restates = Provenance.ORIGINAL, stored.woken_by, stored.restates
    if echo is not None:
        kind, *roots = echo.split()
        provenance, links = Provenance(int(kind)), tuple(r for r in roots if r[0] not in "=!@")
        since = max((int(root[1:]) for root in roots if root[0] == "@"), default=0)
        shown += tuple(root[1:] for root in roots if root[0] == "=")
        shown = tuple(key for key in shown if f"!{key}" not in roots)
        restates = restates and f"!{stored.key}" not in roots
    if stored.origin is not None:
        links += (link("origin", stored.origin),)
    if stored.group is not None:
        links += (link("group", stored.group),)
        if stored.group == group_of_parts(owner := owner_of(stored.source)):
            links += (link("source", owner),)
    vote = Vote(
        seq, source, stored.key, confidence, stored.refutes, observed, number_in(value),
        stored.group, links, Provenance.REPEATED if restates else provenance, shown, text, None,
        tuple(stored.given), since,
    )  # fmt: skip
    if stored.kind != "set":
        return vote
    items = (
        vote._replace(seq=item_ref(vote.seq, at), key=value_key(item), number=number_in(item))
        for at, item in enumerate(value)
    )
    return vote._replace(items=tuple(items))


async def fetch_votes(
    board: BoardStore, seqs: Sequence[int], new_echoes: Mapping[int, str | None] | None = None
) -> AsyncIterator[tuple[StoredObservation, Vote]]:
    """The observations that still exist, with their votes. `new_echoes` are not yet committed."""
    done = 0
    while done < len(seqs):
        page, count = await observations.fetch_some(board, seqs[done : done + 1000])
        records = {**await echoes(board, page), **(new_echoes or {})}
        for stored in page:
            yield stored, vote_of(stored, records.get(stored.seq))
        done += count


async def replay(
    board: BoardStore,
    topic: str,
    at: int,
    many: bool,
    new_echoes: Mapping[int, str | None] | None = None,
) -> CurrentVotes:
    """The votes that were current at a seq, computed from all the topic's observations."""
    subject, attribute = topic[:SUBJECT_ID_CHARS], topic[SUBJECT_ID_CHARS:]
    votes, low, high = CurrentVotes(many), f"[{subject}", f"({subject}{padded(at + 1)}"
    endings: list[tuple[int, Vote]] = []

    def end_until(seq: int) -> None:
        while endings and endings[0][0] <= seq:
            votes.remove(heapq.heappop(endings)[1])

    while page := await _range(board, "observations_by_subject", low, high):
        low = f"({page[-1]}"
        seqs = [int(m[len(subject) : -len(attribute)], 16) for m in page if m.endswith(attribute)]
        async for stored, vote in fetch_votes(board, seqs, new_echoes):
            if not is_private(stored.namespace):
                end_until(stored.seq)
                # Only the controller knows that a vote repeats its source's last in other words.
                may_repeat = (vote.shown or vote.provenance) and votes.answer_of(vote.source)
                if may_repeat and await _was_never_current(board, vote):
                    continue
                votes.add(vote)
                if stored.ended_at is not None:
                    heapq.heappush(endings, (stored.ended_at, vote))
    end_until(at)
    return votes


async def _was_never_current(board: BoardStore, vote: Vote) -> bool:
    return float(await board.read("ZSCORE", "superseded", vote.seq) or 0) == vote.seq
