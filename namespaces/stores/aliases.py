"""Sets and removes aliases, and moves the records that they affect, a few topics at a time.

A record under an alias keeps the names that it was `written` with, so where it belongs follows from
the aliases alone, whatever their order.

| Key | Holds |
|---|---|
| `alias_moves` | the id of a name whose records may have to move → "", or `<index> <last topic>` |
"""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha1
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from blackboard.model.aliases import Aliases
from blackboard.model.names import NameKind
from blackboard.model.rights import is_private
from blackboard.model.topics.commands import TopicCommand
from blackboard.model.values import SUBJECT_ID_CHARS, TOPIC_ID_CHARS, topic_id
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.redis.keys import padded, starting_with
from namespaces.redis.scripts import Script
from namespaces.stores import names, observations
from namespaces.stores.names import Names, name_id
from namespaces.stores.observation_names import renamed
from namespaces.stores.topic_sections import listed_form
from namespaces.stores.writes import WriteHeader, encoded

_SET = Script("names/set_alias")
_MOVE = Script("names/move")
_ADVANCE = Script("names/advance_move")

_OBSERVATIONS, _COMMANDS = "observations_by_subject", "directives_by_topic"
_TOPICS_PER_STEP = 4
_PAGE_SIZE = 1000
_SEARCHED_PER_STEP = 400
_RECORDS_PER_READ = 16
_MOVES_PER_SCRIPT = 500
_SEQ_CHARS = len(padded(0))


class _Move(NamedTuple):
    """A row of `move.lua`."""

    seq: int
    fingerprint: str
    record: str
    old_topic: str
    new_topic: str
    value: str | None
    old_subject: str
    given: Sequence[str] = ()


async def add(
    board: BoardStore, header: WriteHeader, known: Names, kind: NameKind, name: str, into: str
) -> bool:
    """Returns False, and changes nothing, if `known` is out of date."""
    id, record = name_id(kind, name), to_json([kind, name, into, header["source"]])
    return await board.run(_SET, encoded(header), known.assumed(), id, record, id, "") is not None


async def remove(
    board: BoardStore, header: WriteHeader, known: Names, kind: NameKind, name: str
) -> bool:
    """Likewise. Raises `NotFound` if the name is no alias, unless the request is a resend."""
    not_found = f'The {kind} "{name}" is not an alias. aliases() lists those that are.'
    reply = await board.run(
        _SET,
        encoded(header),
        known.assumed(),
        name_id(kind, name),
        "",
        name_id(kind, known.aliases.target(kind, name)),
        "" if known.aliases.get(kind, name) else not_found,
    )
    return reply is not None


async def move_some(board: BoardStore) -> int | None:
    """Moves a few topics. Returns the last seq that it logged, or 0; None if nothing is left."""
    aliases = await names.aliases(board)
    if not (queued := await board.read("HRANDFIELD", "alias_moves", 1, "WITHVALUES")):
        return None
    id, position = (part.decode() for part in queued)
    index, _, after = (position or _OBSERVATIONS).partition(" ")
    topics, last = await _next_topics(board, index, id, after)
    seq = 0
    for batch in _batches(await _moves_of(board, topics, aliases)):
        if (seq := await board.run(_MOVE, aliases.revision, to_json(batch))) is None:
            return 0
    # A topic that has only a ruling is in the second index alone.
    position = f"{index} {last}" if last else _COMMANDS if index == _OBSERVATIONS else ""
    await board.run(_ADVANCE, aliases.revision, id, position)
    return seq


def _topic_in(index: str, member: str) -> str:
    if index == _COMMANDS:
        return member[:TOPIC_ID_CHARS]
    return member[:SUBJECT_ID_CHARS] + member[SUBJECT_ID_CHARS + _SEQ_CHARS :]


async def _members(board: BoardStore, index: str, prefix: str) -> list[str]:
    (low, high), found = starting_with(prefix), list[str]()
    while True:
        page = await board.read("ZRANGEBYLEX", index, low, high, "LIMIT", 0, _PAGE_SIZE)
        found += (member.decode() for member in page)
        if len(page) < _PAGE_SIZE:
            return found
        low = b"(" + page[-1]


async def _next_topics(
    board: BoardStore, index: str, id: str, after: str
) -> tuple[list[str], str | None]:
    """Some topics of the name with this id, and the next `after`, or None at the end."""
    if len(id) == SUBJECT_ID_CHARS:
        own = {_topic_in(index, member) for member in await _members(board, index, id)}
        topics = sorted(topic for topic in own if topic > after)[:_TOPICS_PER_STEP]
        return topics, topics[-1] if len(topics) == _TOPICS_PER_STEP else None
    # No index lists an attribute's private observations, so all subjects are gone through.
    low = b"(" + after[:SUBJECT_ID_CHARS].encode() + b"\xff" if after else b"-"
    page = await board.read("ZRANGEBYLEX", index, low, "+", "LIMIT", 0, _SEARCHED_PER_STEP)
    if not page:
        return [], None
    seen = {_topic_in(index, member.decode()) for member in page}
    # The page may end within its last subject.
    candidates = {topic for topic in seen if topic.endswith(id)}
    candidates.add(page[-1][:SUBJECT_ID_CHARS].decode() + id)
    topics = sorted(candidates)[:_TOPICS_PER_STEP]
    return topics, topics[-1]


async def _moves_of(board: BoardStore, topics: Sequence[str], aliases: Aliases) -> list[_Move]:
    subjects = {topic[:SUBJECT_ID_CHARS] for topic in topics}
    of_subjects, of_topics = await asyncio.gather(
        asyncio.gather(*(_members(board, _OBSERVATIONS, subject) for subject in subjects)),
        asyncio.gather(*(_members(board, _COMMANDS, topic) for topic in topics)),
    )
    observed = [
        int(member[SUBJECT_ID_CHARS : SUBJECT_ID_CHARS + _SEQ_CHARS], 16)
        for members in of_subjects
        for member in members
        if _topic_in(_OBSERVATIONS, member) in topics
    ]
    # A question stays with the topic on which it was asked.
    commands = [int(m[-_SEQ_CHARS:], 16) for members in of_topics for m in members if "~" not in m]
    moves: list[_Move | None] = []
    for key, seqs, move_of in (
        ("directives", commands, _command_move),
        ("observations", observed, _observation_move),
    ):
        for start in range(0, len(seqs), _RECORDS_PER_READ):
            some = seqs[start : start + _RECORDS_PER_READ]
            records = zip(some, await board.read("HMGET", key, *some), strict=True)
            moves += (move_of(seq, stored, aliases) for seq, stored in records if stored)
    return sorted(filter(None, moves), key=lambda move: move.old_topic)


def _observation_move(seq: int, stored: bytes, aliases: Aliases) -> _Move | None:
    record = from_json(stored)
    observation = observations.decode(seq, record)
    old = observation.subject, observation.attribute
    subject, attribute = observation.written or old
    if (new := aliases.of_topic(subject, attribute)) == old:
        return None
    record[2] = renamed(record[2], new, (subject, attribute))
    value = "" if is_private(observation.namespace) else observation.key
    return _move(seq, stored, record, old, new, value)._replace(given=observation.given)


def _command_move(seq: int, stored: bytes, aliases: Aliases) -> _Move | None:
    time, fields = from_json(stored)
    command = TopicCommand(seq, time, *fields)
    old = command.subject, command.attribute
    subject, attribute = written = tuple(command.written or old)
    if (new := aliases.of_topic(subject, attribute)) == old:
        return None
    moved = command._replace(
        subject=new[0], attribute=new[1], written=() if new == written else written
    )
    return _move(seq, stored, [time, moved[2:]], old, new, None)


def _move(
    seq: int,
    stored: bytes,
    record: list[Any],
    old: tuple[str, str],
    new: tuple[str, str],
    value: str | None,
) -> _Move:
    fingerprint = sha1(stored, usedforsecurity=False).hexdigest()
    ids = topic_id(*old), topic_id(*new)
    return _Move(seq, fingerprint, to_json(record).decode(), *ids, value, listed_form(old[0]))


def _batches(moves: Iterable[_Move]) -> Iterator[list[_Move]]:
    batch: list[_Move] = []
    size = 0
    for move in moves:
        batch.append(move)
        size += len(move.record)
        if len(batch) == _MOVES_PER_SCRIPT or size > PAGE_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
