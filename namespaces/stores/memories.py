"""Reading and writing memories. `erasure.py` erases them.

| Key | Holds |
|---|---|
| `memories` | seq → `[time, version, namespace id, key id, namespace, body]` |
| `memory_ends` | seq → "replaced|folded <seq then> <time then> <the successor's seq>" |
| `memory_order` | every seq |
| `memories_by_namespace` | `<namespace id><padded seq>` |
| `memory_keys` | `<key id><namespace id><padded seq>` of every version |
| `memory_folds` | `<padded seq of the one kept><padded seq of its duplicate>` |

"Folded" is the stored word for "merged as a duplicate". `recall.py` has the search index's keys.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from blackboard.model.memories import Memory, memory_id, memory_seq
from blackboard.model.operations.memories import NewMemory
from blackboard.model.record import from_micros, to_micros
from blackboard.model.values import digest
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.redis.keys import padded, starting_with
from namespaces.redis.scripts import Script
from namespaces.stores.leases import micros
from namespaces.stores.log import EventFields, LogEntry
from namespaces.stores.replies import pairs
from namespaces.stores.writes import WriteHeader, encoded

_FETCH = Script("memories/fetch")
_ADD = Script("memories/add")
_MERGE = Script("memories/merge_duplicates")
_VOTE = Script("memories/vote")
_STORE_REPLY = Script("memories/store_reply")

_BODY_FIELDS = set(NewMemory.model_fields) - {"namespace", "if_version"}
_MAX_FETCH = 200
_SEQ_CHARS = len(padded(0))


class MemoryEnd(NamedTuple):
    """When a memory was replaced or merged, and the seq of the memory that took its place."""

    seq: int
    time: int
    successor: int


class StoredMemory(NamedTuple):
    """Times are microseconds."""

    seq: int
    time: int
    version: int
    namespace: str
    body: dict[str, Any]
    """`source`, `text`, and those other fields of the public record that were given."""
    ending: MemoryEnd | None = None
    duplicates: Sequence[int] = ()

    @property
    def source(self) -> str:
        return str(self.body["source"])

    @property
    def expires(self) -> int | None:
        return self.time + round(self.body["ttl"] * 1e6) if "ttl" in self.body else None

    @property
    def observed_at(self) -> int:
        return int(min(self.body.get("observed_at", self.time), self.time))

    def is_current(self, at: int | None = None) -> bool:
        if at is None:
            return self.ending is None
        return self.seq <= at and (self.ending is None or at < self.ending.seq)

    def public(self, *, suspended: bool = False) -> Memory:
        return Memory.model_validate(
            {
                **self.body,
                "id": memory_id(self.seq),
                "seq": self.seq,
                "time": from_micros(self.time),
                "version": self.version,
                "namespace": self.namespace,
                "observed_at": from_micros(self.observed_at),
                "suspended": suspended,
                "replaced_by": self.ending and memory_id(self.ending.successor),
            }
        )


def name_id(name: str) -> str:
    """The fixed-length id of a key or a namespace, for use in indexes."""
    return digest(name.encode(), 16)


def _decode(seq: int, record: list[Any], ended: str, merged: str) -> StoredMemory:
    time, version, _, _, namespace, body = record
    ending = MemoryEnd(*map(int, ended.split()[1:])) if ended else None
    duplicates = [int(member[_SEQ_CHARS:], 16) for member in merged.split()]
    return StoredMemory(seq, time, version, namespace, body, ending, duplicates)


async def fetch_some(
    board: BoardStore, seqs: Sequence[int], *, expired: bool = False
) -> tuple[list[StoredMemory], int]:
    """Returns as many of these memories as fit a page, and how many seqs were scanned."""
    if not seqs:
        return [], 0
    now, scanned, records = await board.run(_FETCH, PAGE_BYTES, *seqs[:_MAX_FETCH])
    found = (_decode(*item) for item in from_json(records))
    # The expiry timer fires a moment late, or not at all while no controller runs.
    return [m for m in found if expired or m.expires is None or m.expires > now], scanned


async def fetch(board: BoardStore, seqs: Sequence[int]) -> dict[int, StoredMemory]:
    """Returns these memories by seq, except those that were erased or have expired."""
    found: dict[int, StoredMemory] = {}
    done = 0
    while done < len(seqs):
        batch, scanned = await fetch_some(board, seqs[done : done + _MAX_FETCH])
        found.update((memory.seq, memory) for memory in batch)
        done += scanned
    return found


async def by_key(
    board: BoardStore, key: str, namespace: str, at: int | None = None
) -> StoredMemory | None:
    prefix = name_id(key) + name_id(namespace)
    first, last = starting_with(prefix)
    if at is not None:
        last = f"[{prefix}{padded(at)}".encode()
    members = await board.read("ZREVRANGEBYLEX", "memory_keys", last, first, "LIMIT", 0, 1)
    found, _ = await fetch_some(board, _seqs_in(members))
    # One that was replaced since the first read was still current during this call.
    return found[0] if found and (at is None or found[0].is_current(at)) else None


def _seqs_in(members: list[bytes]) -> list[int]:
    return [int(member[-_SEQ_CHARS:], 16) for member in members]


async def scan(
    board: BoardStore,
    after: int,
    *,
    namespace: str | None = None,
    key: str | None = None,
    expired: bool = False,
) -> tuple[list[StoredMemory], int | None]:
    """Returns a page of memories of any version, and the next `after` (None at the end)."""
    page = ("LIMIT", 0, _MAX_FETCH)
    if namespace is not None:
        index = "memories_by_namespace" if key is None else "memory_keys"
        prefix = ("" if key is None else name_id(key)) + name_id(namespace)
        bounds = f"({prefix}{padded(after)}", starting_with(prefix)[1]
        seqs = _seqs_in(await board.read("ZRANGEBYLEX", index, *bounds, *page))
    elif key is not None:
        members = await board.read("ZRANGEBYLEX", "memory_keys", *starting_with(name_id(key)))
        seqs = sorted(seq for seq in _seqs_in(members) if seq > after)[:_MAX_FETCH]
    else:
        members = await board.read("ZRANGEBYSCORE", "memory_order", after + 1, "+inf", *page)
        seqs = list(map(int, members))
    found, scanned = await fetch_some(board, seqs, expired=expired)
    return found, seqs[scanned - 1] if scanned < len(seqs) or scanned == _MAX_FETCH else None


async def pages(
    board: BoardStore, until: int, *, namespace: str | None = None, key: str | None = None
) -> AsyncIterator[list[StoredMemory]]:
    """Yields every memory up to a seq, oldest first. The bound makes it end despite new writes."""
    after: int | None = 0
    while after is not None and after < until:
        batch, after = await scan(board, after, namespace=namespace, key=key, expired=True)
        yield [memory for memory in batch if memory.seq <= until]


async def event_fields(board: BoardStore, entries: list[LogEntry]) -> list[EventFields | None]:
    seqs = [memory_seq(entry.ref or "") or 0 for entry in entries]
    found = await fetch(board, seqs)
    return [
        # A replayed event must not change, even if the memory was replaced later.
        dict(found[seq]._replace(ending=None).public()) if seq in found else None
        for seq in seqs
    ]


class PreparedMemory(NamedTuple):
    """One memory, ready for the script."""

    namespace: str
    body: dict[str, Any]
    if_version: int | None


def prepare(new: NewMemory, source: str, namespace: str) -> PreparedMemory:
    body = new.model_dump(include=_BODY_FIELDS, exclude_defaults=True)
    body["source"] = source
    if new.observed_at is not None:
        body["observed_at"] = to_micros(new.observed_at)
        if offset := new.observed_at.utcoffset():
            body["utc_offset"] = int(offset.total_seconds())
    return PreparedMemory(namespace, body, new.if_version)


def _dedup_key(namespace: str, body: dict[str, Any]) -> str:
    """Leaves out what a retry of the task may change: the time and the evidence."""
    unstable = ("observed_at", "utc_offset", "evidence")
    stable = {name: part for name, part in body.items() if name not in unstable}
    return digest(to_json([namespace, stable]), 20)


def _script_row(new: PreparedMemory, *, in_task: bool) -> dict[str, Any]:
    row: dict[str, Any] = {
        "namespace": new.namespace,
        "namespace_id": name_id(new.namespace),
        "key_id": name_id(new.body["key"]) if "key" in new.body else "",
    }
    if new.if_version is not None:
        row["if_version"] = new.if_version
    if "ttl" in new.body:
        row["ttl"] = micros(new.body["ttl"])
    if in_task:
        row["dedup_key"] = _dedup_key(new.namespace, new.body)
    return row


async def add(
    board: BoardStore, header: WriteHeader, prepared: Sequence[PreparedMemory]
) -> list[StoredMemory]:
    """Raises `VersionMismatch`, with the `index` of the memory at fault."""
    rows = [_script_row(new, in_task="task" in header) for new in prepared]
    bodies = (to_json(new.body) for new in prepared)
    reply = await board.run(_ADD, encoded(header), to_json(rows), *bodies)
    time, *numbers = map(int, reply.split())
    # A negative seq is a memory that an earlier delivery of the task wrote.
    earlier = await fetch(board, [-seq for seq, _ in pairs(numbers) if seq < 0])
    return [
        earlier.get(-seq) or StoredMemory(abs(seq), time, version, new.namespace, new.body)
        for new, (seq, version) in zip(prepared, pairs(numbers), strict=True)
    ]


async def merge_duplicates(board: BoardStore, header: WriteHeader, into: dict[int, int]) -> int:
    """Merges each duplicate into its memory, unless either has changed. Returns how many."""
    seqs = [seq for pair in into.items() for seq in pair]
    return int(await board.run(_MERGE, encoded(header), *seqs)) if seqs else 0


async def vote(
    board: BoardStore, header: WriteHeader, on: int | str, vote_key: str, value: str
) -> None:
    """Votes on a memory's seq or a topic's id. It replaces any vote with the same `vote_key`."""
    kind = "memory" if isinstance(on, int) else "topic"
    await board.run(_VOTE, encoded(header), on, kind, vote_key, value)


async def write_in_steps(
    board: BoardStore, header: WriteHeader, work: Callable[[WriteHeader], Awaitable[Sequence[int]]]
) -> list[int]:
    """Runs a write that takes many scripts, once for each idempotency key. Returns its counts.

    `work` gets the write header to use for each script, and must be safe to restart.
    """
    if not (reply := await board.run(_STORE_REPLY, encoded(header))):
        keyless = header.copy()
        keyless.pop("key", None)
        counts = await work(keyless)
        reply = await board.run(_STORE_REPLY, encoded(header), " ".join(map(str, counts)))
    return list(map(int, reply.split()))
