"""Judges' verdicts.

`verdicts` maps `<attribute id><value key><value key><version and question, hashed><judge>` to 1 or
0. A field that ends after the value keys is from the first release: it names no judge, and is
never used.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pydantic_core import to_json

from blackboard.model.values import (
    SUBJECT_ID_CHARS,
    TOPIC_ID_CHARS,
    VALUE_KEY_CHARS,
    attribute_id,
    digest,
)
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.writes import WriteHeader, encoded

_SAVE = Script("questions/save_verdict")
_DELETE = Script("questions/delete_verdicts")

_FIRST = TOPIC_ID_CHARS - SUBJECT_ID_CHARS
_SECOND = _FIRST + VALUE_KEY_CHARS
_HASH = _SECOND + VALUE_KEY_CHARS
_HASH_CHARS = 16


class VerdictScope(NamedTuple):
    """A verdict is used again only where all of these are the same."""

    attribute: str
    judge: str
    version: str | None
    question: str | None

    def field(self, *keys: str) -> str:
        hashed = digest(to_json([self.version, self.question]), _HASH_CHARS)
        return "".join([attribute_id(self.attribute), *sorted(keys), hashed, self.judge])


class StoredVerdict(NamedTuple):
    attribute: str
    """Its id."""
    keys: frozenset[str]
    judge: str


async def save(
    board: BoardStore, header: WriteHeader, scope: VerdictScope, keys: Sequence[str], same: bool
) -> None:
    await board.run(_SAVE, encoded(header), scope.field(*keys), int(same))


async def fetch(
    board: BoardStore, scope: VerdictScope, key: str, others: Sequence[str]
) -> list[bool | None]:
    fields = [scope.field(key, other) for other in others]
    found = await board.read("HMGET", "verdicts", *fields) if fields else []
    return [None if verdict is None else verdict == b"1" for verdict in found]


async def delete(
    board: BoardStore, selects: Callable[[StoredVerdict], bool], attribute: str | None = None
) -> None:
    pattern = "*" if attribute is None else f"{attribute_id(attribute)}*"
    async for page in board.scan("HSCAN", "verdicts", pattern):
        if fields := [field for field in page if selects(_decode(field.decode()))]:
            await board.run(_DELETE, *fields)


def _decode(field: str) -> StoredVerdict:
    keys = frozenset([field[_FIRST:_SECOND], field[_SECOND:_HASH]])
    return StoredVerdict(field[:_FIRST], keys, field[_HASH + _HASH_CHARS :])
