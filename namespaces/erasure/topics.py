"""Erases topic commands, such as rulings and labels, and the names in what has been learned."""

import asyncio
from collections.abc import Iterable, Sequence
from functools import partial

from pydantic_core import from_json, to_json

from blackboard.model.parts import owner_of
from blackboard.model.rights import is_private
from blackboard.model.topics.commands import TopicCommand
from blackboard.model.values import topic_id, value_key
from namespaces.erasure.erasure import Erasure
from namespaces.erasure.subjects import ERASED, Subject
from namespaces.erasure.tombstones import path_hash
from namespaces.redis.keys import padded, starting_with
from namespaces.redis.scripts import Script
from namespaces.stores import topic_commands, topics
from namespaces.stores.observations import StoredObservation
from namespaces.stores.topic_sections import listed_form
from namespaces.stores.writes import encoded

_COMMANDS = Script("erasure/erase_topic_commands")
_SOURCE = Script("erasure/erase_source")

_LAST_SEQ = 16**12 - 1
_WITH_VALUES = ("rule", "rule_out", "merge", "label")


async def erase_commands(erasure: Erasure) -> None:
    if not erasure.is_board_wide:
        return
    subject = erasure.tombstone.subject
    async for page in erasure.candidates("directives"):
        for seq, stored in page.items():
            time, fields = from_json(stored)
            command = TopicCommand(int(seq), time, *fields)
            if time > erasure.until or not erasure.selects_owned(command.by):
                continue
            if _must_go(erasure, command):
                await _erase(erasure, [*await _replaced_by(erasure, command), command])
            elif erasure.searches_board and await erasure.replace(
                "directives", seq, stored, partial(_redact, subject)
            ):
                erasure.count("rulings", _describe(command))


def _must_go(erasure: Erasure, command: TopicCommand) -> bool:
    """On a topic that stays, a withdrawal stays too, or what it withdrew would hold again."""
    if (subject := erasure.tombstone.subject) is None:
        return command.kind in (*_WITH_VALUES, "ask")
    is_about = any(map(subject.names, [command.subject, *command.written[:1]]))
    if is_about or not erasure.tombstone.mentions:
        return is_about
    values = [command.value, command.values] if command.kind in _WITH_VALUES else []
    return subject.is_in([command.subject, command.written, *values]) or any(
        map(subject.is_in_attribute, [command.attribute, *command.written[1:]])
    )


async def _replaced_by(erasure: Erasure, command: TopicCommand) -> list[TopicCommand]:
    """The earlier rulings or labels that would hold again without this one."""
    if command.kind not in ("rule", "label"):
        return []
    id = topic_id(command.subject, command.attribute)
    topic = (await topics.load(erasure.board, [id]))[0].get(id)
    if command.kind == "rule" and topic is not None and topic.version.is_many:
        return []
    earlier = await topic_commands.of_topic(erasure.board, id, command.seq - 1)
    return [other for other in earlier if other.kind == command.kind]


def _redact(subject: Subject | None, stored: bytes) -> bytes | None:
    time, fields = from_json(stored)
    content = fields[4:]
    redacted = subject.redact(content) if subject else [*content[:2], None, *content[3:]]
    return None if redacted == content else to_json([time, fields[:4] + redacted])


def _describe(command: TopicCommand) -> str:
    return f'{command.kind} {command.seq} on "{command.subject}" {command.attribute}'


async def _erase(erasure: Erasure, commands: Iterable[TopicCommand]) -> None:
    rows = []
    for command in commands:
        erasure.count("rulings", _describe(command))
        id = topic_id(command.subject, command.attribute)
        rows.append((command.seq, id, listed_form(command.subject)))
    if rows:
        await erasure.run(_COMMANDS, encoded(erasure.header), to_json(rows))
        seqs = [] if erasure.dry_run else [seq for seq, *_ in rows]
        await _erase(erasure, (await topic_commands.fetch(erasure.board, seqs)).values())


async def erase_merges_of(erasure: Erasure, erased: Sequence[StoredObservation]) -> None:
    """A merge quotes its wordings, so it goes with the last current observation of one of them."""
    board = erasure.board
    if not await board.read("EXISTS", "directives"):
        return
    seqs: dict[str, dict[str, set[bytes]]] = {}
    for stored in erased:
        if not is_private(stored.namespace):
            by_value = seqs.setdefault(topic_id(stored.subject, stored.attribute), {})
            for value in stored.value if stored.kind == "set" else [stored.value]:
                by_value.setdefault(value_key(value), set()).add(padded(stored.seq).encode())
    found = await asyncio.gather(*(topic_commands.of_topic(board, id, _LAST_SEQ) for id in seqs))
    for (id, by_value), commands in zip(seqs.items(), found, strict=True):
        merges = [command for command in commands if command.kind in ("merge", "unmerge")]
        for key, own in by_value.items():
            if not (quoting := [merge for merge in merges if key in _wordings(merge)]):
                continue
            limit = "LIMIT", 0, len(own) + 1
            votes = await board.read("ZRANGEBYLEX", "standing", *starting_with(id + key), *limit)
            if all(vote[len(id + key) :] in own for vote in votes):
                await _erase(erasure, quoting)


def _wordings(command: TopicCommand) -> set[str]:
    shown = [command.value] if command.kind == "merge" else []
    return set(map(value_key, [*command.values, *shown]))


async def erase_learned(erasure: Erasure) -> None:
    """Erases a source's reliability, or the names of attributes that have the subject."""
    tombstone = erasure.tombstone
    if not (erasure.is_operator and erasure.searches_board):
        return
    if (subject := tombstone.subject) is None:
        async for page in erasure.pages("sources", "ZSCAN"):
            for name in page:
                source = name.decode()
                if tombstone.source in (path_hash(source), path_hash(owner_of(source))):
                    await erasure.run(_SOURCE, encoded(erasure.header), name)
    elif tombstone.source is None:
        async for page in erasure.pages("weights"):
            for name, stored in page.items():
                if subject.is_in_attribute(_attribute_in(name.decode())):
                    await erasure.replace("weights", name.decode(), stored, lambda _: b"")
        async for questions in erasure.candidates("asks"):
            for id, stored in questions.items():
                await erasure.replace("asks", id, stored, partial(_redact_question, subject))


def _attribute_in(weight_key: str) -> str:
    """The controller's `weights/records.py` builds these keys."""
    kind, _, rest = weight_key.partition(":")
    if kind == "p":
        source_length, _, names = rest.partition(":")
        return names[int(source_length) :]
    return rest if kind == "a" else ""


def _redact_question(subject: Subject, stored: bytes) -> bytes | None:
    question = from_json(stored)
    is_named = subject.is_in_attribute(question["attribute"])
    return to_json(question | {"attribute": ERASED}) if is_named else None
