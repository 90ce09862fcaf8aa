"""One erasure in progress: what it selects, how it reads and changes a store, and its counts."""

from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha1
from typing import Any, Literal
from urllib.parse import unquote

from blackboard.model.parts import owner_of
from blackboard.model.rights import IMPORT, PRIVATE, Permission, Rights
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.erasure.subjects import ERASED, Subject
from namespaces.erasure.tombstones import Tombstone, path_hash
from namespaces.redis.scripts import Script
from namespaces.stores.replies import pairs
from namespaces.stores.writes import WriteHeader

_REPLACE = Script("erasure/replace_field")

_MIN_ROWS, _MAX_ROWS = 8, 256
_MAX_PREVIEW = 100

Private = Mapping[str, Collection[str]]
"""A record's private namespaces, each with the names that it is shared with."""

Kind = Literal[
    "memories", "observations", "blobs", "rulings", "runs", "claims", "suppressions", "tracebacks"
]


def may_change(rights: Rights, namespace: str) -> bool:
    """An agent may erase or merge where it may write, and an operator wherever it may read."""
    if rights.has(Permission.OPERATE):
        return rights.may_read(namespace)
    return rights.may_write(namespace)


def fingerprint(stored: bytes) -> str:
    """Lets a script check that a field still has the value that was read."""
    return sha1(stored, usedforsecurity=False).hexdigest()


@dataclass
class Erasure:
    board: BoardStore
    header: WriteHeader
    tombstone: Tombstone
    dry_run: bool = False
    until: float = float("inf")
    """Records that were written after this time are kept."""
    on_progress: Callable[[], Awaitable[object]] | None = None
    counts: Counter[Kind] = field(default_factory=Counter)
    preview: list[str] = field(default_factory=list)
    _counted: set[tuple[Kind, str]] = field(default_factory=set)

    def count(self, kind: Kind, name: str) -> bool:
        """Counts a record that is erased or changed. Returns False if it was counted before."""
        if (kind, name) in self._counted:
            return False
        self._counted.add((kind, name))
        self.counts[kind] += 1
        self.note(name)
        return True

    def note(self, line: str) -> None:
        if self.dry_run and len(self.preview) < _MAX_PREVIEW and line not in self.preview:
            self.preview.append(line)

    @cached_property
    def _rights(self) -> Rights:
        tombstone = self.tombstone
        return Rights(tombstone.caller, tombstone.role, tombstone.read, tombstone.write)

    @property
    def is_operator(self) -> bool:
        return self._rights.has(Permission.OPERATE)

    @property
    def mentioned(self) -> Subject | None:
        """The subject, if it is searched for inside text and values."""
        return self.tombstone.subject if self.tombstone.mentions else None

    @property
    def is_board_wide(self) -> bool:
        """Whether it reaches what is in no namespace, such as runs and claims."""
        return self.tombstone.namespace is None and self.tombstone.records is None

    @property
    def searches_board(self) -> bool:
        """Whether it reaches what is in no namespace and has no subject of its own."""
        return self.is_board_wide and (self.tombstone.subject is None or self.tombstone.mentions)

    def selects(self, namespace: str, source: str) -> bool:
        """Whether a record in a namespace passes the filters and the caller's rights."""
        return (
            self.tombstone.namespace in (None, path_hash(namespace))
            and self._selects_source(namespace, source)
            and self.may_change(namespace)
        )

    def _selects_source(self, namespace: str, source: str) -> bool:
        """A token's name covers its parts. An imported source's name may have any "/"."""
        owner = source if namespace == IMPORT else owner_of(source)
        return self.tombstone.source in (None, path_hash(source), path_hash(owner))

    def may_change(self, namespace: str) -> bool:
        return may_change(self._rights, path_hash(namespace))

    def selects_owned(self, owner: str, private: Private | None = None) -> bool:
        """Likewise for a record that has an owner, and may be private."""
        return self.tombstone.source in (None, path_hash(owner)) and self.may_erase(owner, private)

    def may_erase(self, owner: str, private: Private | None = None) -> bool:
        hashed = {
            path_hash(namespace): list(map(path_hash, names))
            for namespace, names in (private or {}).items()
        }
        is_owner = path_hash(owner) == self._rights.name
        return (is_owner or self.is_operator) and self._rights.may_read_run(hashed)

    def is_in_namespace(self, namespace: str, source: str) -> bool:
        """Whether the subject is in a namespace's name. An agent that has its name is not it."""
        parts = [
            part
            for part in namespace.split("/")
            if part not in (PRIVATE, IMPORT, source, owner_of(source))
        ]
        subject = self.mentioned
        return subject is not None and subject.is_in(unquote("/".join(parts)), is_name=True)

    def redact_namespace(self, namespace: str) -> str:
        """Whoever could not read a private namespace cannot read the result either."""
        if (subject := self.mentioned) is None:
            return namespace
        root = f"{PRIVATE}/" if namespace.startswith(f"{PRIVATE}/") else ""
        rest = subject.redact(namespace.removeprefix(root), is_name=True)
        return root + (ERASED if subject.is_in(unquote(rest), is_name=True) else str(rest))

    async def pages(
        self, key: str, command: Literal["HSCAN", "ZSCAN"] = "HSCAN"
    ) -> AsyncIterator[dict[bytes, bytes]]:
        """Yields all of a key, in pages that adapt to about `PAGE_BYTES`."""
        cursor, count = None, _MIN_ROWS
        while cursor != b"0":
            await self.report_progress()
            cursor, flat = await self.board.read(command, key, cursor or 0, "COUNT", count)
            count = count * 2 if sum(map(len, flat)) < PAGE_BYTES // 2 else count // 2
            count = min(max(count, _MIN_ROWS), _MAX_ROWS)
            yield dict(pairs(flat))

    async def candidates(self, key: str) -> AsyncIterator[dict[str, bytes]]:
        """Yields pages of the fields of a hash whose value may hold the subject; with none, all."""
        subject = self.tombstone.subject
        async for page in self.pages(key):
            yield {
                name.decode(): stored
                for name, stored in page.items()
                if subject is None or subject.may_be_in(stored)
            }

    async def report_progress(self) -> None:
        if self.on_progress is not None:
            await self.on_progress()

    async def run(self, script: Script, *arguments: str | bytes | int) -> Any:
        """Runs a script that writes, unless this is a dry run."""
        return None if self.dry_run else await self.board.run(script, *arguments)

    async def replace(
        self, key: str, name: str, stored: bytes | None, change: Callable[[bytes], bytes | None]
    ) -> bool:
        """Replaces a field of a hash by `change(stored)`, and returns whether that differs.

        `change` returns None to keep the field, or `b""` to delete it. If the field was written
        meanwhile, its new value is changed.
        """
        while stored is not None and (new := change(stored)) is not None:
            arguments = name, fingerprint(stored), new
            if self.dry_run or await self.board.run(_REPLACE, *arguments, extra_keys=[key]):
                return True
            stored = await self.board.read("HGET", key, name)
        return False
