"""What a `forget` erases, in hashes, so that it can be stored and applied to an older export.

`tombstones` maps a digest of a tombstone to "<time> <0, or 1 once it is complete> <the tombstone>".
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from pydantic import TypeAdapter

from blackboard.model.rights import IMPORT, PRIVATE, SHARED, Rights, Role
from blackboard.model.values import digest
from namespaces.board_store import BoardStore
from namespaces.erasure.subjects import Subject, name_hash
from namespaces.redis.scripts import Script
from namespaces.stores.runs.suppressions import address_hash
from namespaces.stores.writes import WriteHeader, encoded

_SAVE = Script("erasure/save_tombstone")


@lru_cache(maxsize=4096)
def path_hash(namespace: str) -> str:
    """Hashes each part of a name, a namespace or a grant, so that rights apply to the result."""
    parts = namespace.split("/")
    return "/".join(p if p in (PRIVATE, SHARED, IMPORT, "*") else name_hash(p) for p in parts)


@dataclass(frozen=True)
class Tombstone:
    """Stored as JSON under these field names."""

    caller: str
    role: Role
    read: tuple[str, ...]
    write: tuple[str, ...]
    subject: Subject | None = None
    address: str | None = None
    """The subject's hash on the suppression list."""
    mentions: bool = True
    source: str | None = None
    namespace: str | None = None
    records: tuple[tuple[int, int], ...] | None = None
    """If it erases only certain memories or observations: their seqs, and their times, since a
    restored board uses seqs again."""

    @classmethod
    def of(
        cls,
        rights: Rights,
        subject: str | None,
        source: str | None,
        namespace: str | None,
        *,
        mentions: bool,
    ) -> "Tombstone":
        return cls(
            path_hash(rights.name),
            rights.role,
            tuple(map(path_hash, rights.read)),
            tuple(map(path_hash, rights.write)),
            Subject.of(subject) if subject else None,
            subject and address_hash(subject),
            mentions,
            source and path_hash(source),
            namespace and path_hash(namespace),
        )

    def only(self, records: Sequence[tuple[int, int]]) -> "Tombstone":
        return replace(self, records=tuple(records), subject=None, address=None)


_TOMBSTONE = TypeAdapter(Tombstone)


class StoredTombstone(NamedTuple):
    tombstone: Tombstone
    time: int
    is_complete: bool


def decode(stored: bytes) -> StoredTombstone:
    time, is_complete, text = stored.split(b" ", 2)
    return StoredTombstone(_TOMBSTONE.validate_json(text), int(time), is_complete == b"1")


async def save(
    board: BoardStore, header: WriteHeader, tombstone: Tombstone, *, completed: int | None = None
) -> int:
    """Stores a new tombstone and returns its time, or completes the one of the time `completed`."""
    text = _TOMBSTONE.dump_json(tombstone, exclude={"subject": {"text"}}, exclude_none=True)
    return int(await board.run(_SAVE, encoded(header), digest(text, 20), text, completed or ""))
