"""Stored labels and audits. Both are topic commands: see `topic_commands.py`.

| Key | Holds |
|---|---|
| `audits` | the topics that were drawn, in order: `<attribute id><padded seq><subject id>` |
| `corroboration` | `certificate <attribute id>` → what the audits showed when last tested |
"""

import asyncio
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from pydantic_core import from_json, to_json

from blackboard.model.topics.commands import COMMAND_EVENTS, TopicCommand
from blackboard.model.values import SUBJECT_ID_CHARS, TOPIC_ID_CHARS
from namespaces.board_store import BoardStore
from namespaces.redis.keys import starting_with
from namespaces.redis.scripts import Script
from namespaces.stores import topic_commands
from namespaces.stores.commits import Commit
from namespaces.stores.writes import WriteHeader, encoded

_ADD = Script("labels/add")
_CERTIFICATE = "certificate "
_ATTRIBUTE_ID_CHARS = TOPIC_ID_CHARS - SUBJECT_ID_CHARS
_PAGE_SIZE = 1000


class NewCommand(NamedTuple):
    topic: str
    subject: str
    attribute: str
    value: Any = None
    written: tuple[str, ...] = ()
    """As in `TopicCommand`."""


class StoredCertificate(NamedTuple):
    precision: float
    threshold: float | None
    audits: int
    audits_needed: int


async def add(
    board: BoardStore,
    header: WriteHeader,
    kind: Literal["label", "audit"],
    commands: Iterable[NewCommand],
    if_label: int | None = None,
) -> list[TopicCommand]:
    """Returns the stored commands; for a resend, those of the first request."""
    arguments: list[str | bytes] = ["" if if_label is None else str(if_label)]
    for topic, *fields, written in commands:
        optional = (None, False, (), written) if written else ()
        arguments += topic, to_json([kind, header["source"], *fields, [], None, *optional])
    reply = await board.run(_ADD, encoded(header), COMMAND_EVENTS[kind], *arguments)
    first, count = map(int, reply.split())
    return list((await topic_commands.fetch(board, range(first, first + count))).values())


async def audited_topics(board: BoardStore, attribute: str) -> list[str]:
    """The topics drawn for the attribute with this id, in the order of the draw."""
    low, high = starting_with(attribute)
    ids: dict[str, None] = {}
    while page := await board.read("ZRANGEBYLEX", "audits", low, high, "LIMIT", 0, _PAGE_SIZE):
        ids.update((member[-SUBJECT_ID_CHARS:].decode() + attribute, None) for member in page)
        low = b"(" + page[-1]
    return list(ids)


async def next_audited_attribute(board: BoardStore, after: str) -> str | None:
    """The id of the first attribute with audits that follows the id `after`."""
    low = starting_with(after)[1] if after else "-"
    found = await board.read("ZRANGEBYLEX", "audits", low, "+", "LIMIT", 0, 1)
    return found[0][:_ATTRIBUTE_ID_CHARS].decode() if found else None


async def positions(board: BoardStore, attribute: str) -> range:
    """Where the topics of the attribute with this id are in `topics_by_attribute`."""
    low, high = starting_with(attribute)
    end, count = await asyncio.gather(
        board.read("ZLEXCOUNT", "topics_by_attribute", "-", high),
        board.read("ZLEXCOUNT", "topics_by_attribute", low, high),
    )
    return range(max(end - count, 0), end)


async def topics_at(board: BoardStore, attribute: str, at: Sequence[int]) -> list[str]:
    """The ids at these `positions`. New topics shift them, so a few may be missing."""
    found = await asyncio.gather(*(board.read("ZRANGE", "topics_by_attribute", i, i) for i in at))
    members = (member.decode() for each in found for member in each)
    return [m.removeprefix(attribute) + attribute for m in members if m.startswith(attribute)]


async def certificate(board: BoardStore, attribute: str) -> StoredCertificate | None:
    stored = await board.read("HGET", "corroboration", _CERTIFICATE + attribute)
    return StoredCertificate(*from_json(stored)) if stored else None


async def certificates(board: BoardStore) -> dict[str, StoredCertificate]:
    """By attribute id."""
    return {
        name.decode().removeprefix(_CERTIFICATE): StoredCertificate(*from_json(stored))
        async for page in board.scan("HSCAN", "corroboration", _CERTIFICATE + "*")
        for name, stored in page.items()
    }


def put_certificate(commit: Commit, attribute: str, found: StoredCertificate | None) -> None:
    if found is None:
        commit.drop("corroboration", _CERTIFICATE + attribute)
    else:
        commit.put("corroboration", _CERTIFICATE + attribute, to_json(found))
