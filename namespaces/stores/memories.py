"""Stored memories, and reading them. `remembering.py` writes them, `forgetting.py` erases them.

| Key | Holds |
|---|---|
| `memories` | seq → `[time, version, namespace id, key id, namespace, body]` |
| `memory_ends` | seq → "replaced|folded <seq then> <time then> <the successor's seq>" |
| `memory_order` | every seq |
| `memories_by_namespace` | `<namespace id><padded seq>` |
| `memory_keys` | `<key id><namespace id><padded seq>` of every version |
| `memory_folds` | `<padded seq of the one kept><padded seq of its duplicate>` |

`indexing.py` has the keys that the search index follows.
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
from namespaces.stores.writes import WriteHeader, encoded

_FETCH = Script("memories/fetch")
_MOST_SEQS = 200
_PLACE = len(padded(0))


class Ending(NamedTuple):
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
    ending: Ending | None = None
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

    def public(self) -> Memory:
        return Memory.model_validate(
            {
                **self.body,
                "id": memory_id(self.seq),
                "seq": self.seq,
                "time": from_micros(self.time),
                "version": self.version,
                "namespace": self.namespace,
                "observed_at": from_micros(self.observed_at),
                "replaced_by": self.ending and memory_id(self.ending.successor),
            }
        )


def name_id(name: str) -> str:
    """What indexes hold in place of a key or a namespace."""
    return digest(name.encode(), 16)


def _decode(seq: int, record: list[Any], ended: str, folds: str) -> StoredMemory:
    time, version, _, _, namespace, body = record
    ending = Ending(*map(int, ended.split()[1:])) if ended else None
    duplicates = [int(member[_PLACE:], 16) for member in folds.split()]
    return StoredMemory(seq, time, version, namespace, body, ending, duplicates)


async def fetch_some(
    board: BoardStore, seqs: Sequence[int], *, expired: bool = False
) -> tuple[list[StoredMemory], int]:
    """The first of these memories that fit a page, and how many seqs that covers."""
    if not seqs:
        return [], 0
    now, looked, records = await board.run(_FETCH, PAGE_BYTES, *seqs[:_MOST_SEQS])
    found = (_decode(*item) for item in from_json(records))
    # A timer fires a moment late, or not at all while no controller runs.
    return [m for m in found if expired or m.expires is None or m.expires > now], looked


async def fetch(board: BoardStore, seqs: Sequence[int]) -> dict[int, StoredMemory]:
    """These memories by seq, leaving out those that were erased or have expired."""
    found: dict[int, StoredMemory] = {}
    done = 0
    while done < len(seqs):
        some, looked = await fetch_some(board, seqs[done : done + _MOST_SEQS])
        found.update((memory.seq, memory) for memory in some)
        done += looked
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
    return [int(member[-_PLACE:], 16) for member in members]


async def scan(
    board: BoardStore,
    after: int,
    *,
    namespace: str | None = None,
    key: str | None = None,
    expired: bool = False,
) -> tuple[list[StoredMemory], int | None]:
    """Some memories after a seq, of any version, and where to go on (None at the end)."""
    page = ("LIMIT", 0, _MOST_SEQS)
    if namespace is not None:
        index = "memories_by_namespace" if key is None else "memory_keys"
        prefix = ("" if key is None else name_id(key)) + name_id(namespace)
        bounds = f"({prefix}{padded(after)}", starting_with(prefix)[1]
        seqs = _seqs_in(await board.read("ZRANGEBYLEX", index, *bounds, *page))
    elif key is not None:
        members = await board.read("ZRANGEBYLEX", "memory_keys", *starting_with(name_id(key)))
        seqs = sorted(seq for seq in _seqs_in(members) if seq > after)[:_MOST_SEQS]
    else:
        members = await board.read("ZRANGEBYSCORE", "memory_order", after + 1, "+inf", *page)
        seqs = list(map(int, members))
    found, looked = await fetch_some(board, seqs, expired=expired)
    return found, seqs[looked - 1] if looked < len(seqs) or looked == _MOST_SEQS else None


async def pages(
    board: BoardStore, until: int, *, namespace: str | None = None, key: str | None = None
) -> AsyncIterator[list[StoredMemory]]:
    """Every record up to a seq, oldest first. It ends however fast others write."""
    after: int | None = 0
    while after is not None and after < until:
        some, after = await scan(board, after, namespace=namespace, key=key, expired=True)
        yield [memory for memory in some if memory.seq <= until]


async def event_fields(board: BoardStore, entries: list[LogEntry]) -> list[EventFields | None]:
    seqs = [memory_seq(entry.ref or "") or 0 for entry in entries]
    found = await fetch(board, seqs)
    return [
        # Replay gives each event as it first was, whatever replaced the memory later.
        dict(found[seq]._replace(ending=None).public()) if seq in found else None
        for seq in seqs
    ]


_ADD = Script("memories/add")
_FOLD = Script("memories/fold")
_VOTE = Script("memories/vote")
_REPLY = Script("memories/reply")

_IN_BODY = set(NewMemory.model_fields) - {"namespace", "if_version"}


class PreparedMemory(NamedTuple):
    """One memory, ready for the script."""

    namespace: str
    body: dict[str, Any]
    if_version: int | None


def prepare(new: NewMemory, source: str, namespace: str) -> PreparedMemory:
    body = new.model_dump(include=_IN_BODY, exclude_defaults=True)
    body["source"] = source
    if new.observed_at is not None:
        body["observed_at"] = to_micros(new.observed_at)
    return PreparedMemory(namespace, body, new.if_version)


def _mark(namespace: str, body: dict[str, Any]) -> str:
    """The same for a retry of the task, which runs at another time and may cite other sources."""
    lasting = {name: part for name, part in body.items() if name not in ("observed_at", "evidence")}
    return digest(to_json([namespace, lasting]), 20)


async def add(
    board: BoardStore, write_header: WriteHeader, drafts: Sequence[PreparedMemory]
) -> list[StoredMemory]:
    """Raises `VersionMismatch`, with the `index` of the draft at fault."""
    rows = [
        (
            name_id(namespace),
            name_id(body["key"]) if "key" in body else "",
            namespace,
            -1 if if_version is None else if_version,
            micros(body["ttl"]) if "ttl" in body else 0,
            _mark(namespace, body) if "task" in write_header else "",
        )
        for namespace, body, if_version in drafts
    ]
    bodies = (to_json(new.body) for new in drafts)
    reply = await board.run(_ADD, encoded(write_header), to_json(rows), *bodies)
    time, *numbers = map(int, reply.split())
    earlier = await fetch(board, [-seq for seq in numbers[::2] if seq < 0])
    return [
        earlier.get(-seq) or StoredMemory(abs(seq), time, version, new.namespace, new.body)
        for new, seq, version in zip(drafts, numbers[::2], numbers[1::2], strict=True)
    ]


async def merge_duplicates(
    board: BoardStore, write_header: WriteHeader, into: dict[int, int]
) -> int:
    """Folds each duplicate into its memory, unless either has changed, and counts them."""
    seqs = [seq for pair in into.items() for seq in pair]
    return int(await board.run(_FOLD, encoded(write_header), *seqs)) if seqs else 0


async def vote(
    board: BoardStore, write_header: WriteHeader, on: int | str, ballot: str, cast: str
) -> None:
    """Votes on a memory's seq or a topic's id. One vote counts for each `ballot`."""
    kind = "memory" if isinstance(on, int) else "topic"
    await board.run(_VOTE, encoded(write_header), on, kind, ballot, cast)


async def in_steps(
    board: BoardStore,
    write_header: WriteHeader,
    work: Callable[[WriteHeader], Awaitable[Sequence[int]]],
) -> list[int]:
    """Runs a write of many scripts, unless its key was seen, and gives its counts.

    `work` gets the stamp for each script, and must be safe to begin again.
    """
    if not (reply := await board.run(_REPLY, encoded(write_header))):
        each = write_header.copy()
        each.pop("key", None)
        counts = await work(each)
        reply = await board.run(_REPLY, encoded(write_header), " ".join(map(str, counts)))
    return list(map(int, reply.split()))
