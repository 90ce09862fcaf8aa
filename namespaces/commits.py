"""The controller's side of Redis: reading a turn, and committing what it decided."""

from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from namespaces import log
from namespaces.log import Entry
from namespaces.scripts import Script
from namespaces.store import PAGE_BYTES, BoardStore
from namespaces.timers import Timer

_READ_TURN = Script("controller/read_turn")
_COMMIT = Script("controller/commit")

_MOST_ENTRIES = 500
_MOST_TIMERS = 500


@dataclass(slots=True)
class Turn:
    """All that is new to the controller, read at one moment."""

    cursor: int
    head: int
    now: int
    next_timer: int | None
    busy: str
    timers: list[Timer]
    revisions: dict[str, int]
    entries: list[Entry]

    @property
    def end(self) -> int:
        """The cursor after this turn."""
        return self.entries[-1].seq if self.entries else self.cursor

    @property
    def erasures(self) -> int:
        return self.revisions.get("erasures", 0)


async def read_turn(board: BoardStore) -> Turn:
    cursor, head, now, next_timer, busy, due, revisions, entries = await board.run(
        _READ_TURN, _MOST_ENTRIES, 4 * PAGE_BYTES, _MOST_TIMERS
    )
    timers = []
    for member, score in zip(due[::2], due[1::2], strict=True):
        kind, _, id = member.decode().partition(" ")
        timers.append(Timer(kind, id, int(float(score))))
    counts = {k.decode(): int(v) for k, v in zip(revisions[::2], revisions[1::2], strict=True)}
    return Turn(
        cursor, head, now, next_timer or None, busy.decode(), timers, counts, log.decode(entries)
    )


class Commit:
    """Decisions that land together or not at all. Of two on one field or member, the last holds.

    Values are text, or bytes of UTF-8.
    """

    def __init__(self) -> None:
        self._fields: dict[str, dict[str, str | bytes | None]] = {}
        self._members: dict[str, dict[str, float | None]] = {}
        self._timers: dict[tuple[str, str], int] = {}
        self._events: list[tuple[str, dict[str, Any]]] = []
        self._signals: set[str] = set()
        self._bytes = 0

    def __bool__(self) -> bool:
        return any((self._fields, self._members, self._timers, self._events, self._signals))

    def put(self, key: str, field: str, value: str | bytes) -> None:
        """Sets a field of a hash."""
        self._fields.setdefault(key, {})[field] = value

    def drop(self, key: str, field: str) -> None:
        self._fields.setdefault(key, {})[field] = None

    def index(self, key: str, member: str, score: float = 0) -> None:
        """Adds a member to a sorted set."""
        self._members.setdefault(key, {})[member] = score

    def unindex(self, key: str, member: str) -> None:
        self._members.setdefault(key, {})[member] = None

    def set_timer(self, kind: str, id: str, due: int) -> None:
        self._timers[kind, id] = due

    def clear_timer(self, kind: str, id: str) -> None:
        self._timers[kind, id] = 0

    def notify(self, signal: str) -> None:
        self._signals.add(signal)

    def charge(self, size: int) -> None:
        """Counts more bytes on the board, or fewer."""
        self._bytes += size

    def emit(
        self,
        type: str,
        *,
        cause: Entry | None = None,
        observation: int = 0,
        source: str | None = None,
        ref: str | None = None,
        namespace: str | None = None,
        data: dict[str, Any] | None = None,
    ) -> None:
        """Appends to the log, on the chain of `cause`. `data` holds ids and numbers only."""
        about = {
            "chain": cause and cause.chain,
            "task": cause and cause.task,
            "observation": observation,
            "source": source,
            "ref": ref,
            "namespace": namespace,
            "data": data and to_json(data),
        }
        self._events.append((type, {name: given for name, given in about.items() if given}))

    async def land(self, board: BoardStore, turn: Turn, token: str, busy: str) -> bool:
        """Writes it all with the cursor. False, and nothing written, if the turn is stale."""
        keys = [*self._fields, *self._members]
        writes: list[tuple[str, int, list[Any]]] = []
        for at, fields in enumerate(self._fields.values(), 1):
            writes.append(("HDEL", at, [name for name, v in fields.items() if v is None]))
            writes.append(("HSET", at, [x for f in fields.items() if f[1] is not None for x in f]))
        for at, members in enumerate(self._members.values(), len(self._fields) + 1):
            writes.append(("ZREM", at, [name for name, v in members.items() if v is None]))
            scored = [x for name, v in members.items() if v is not None for x in (repr(v), name)]
            writes.append(("ZADD", at, scored))
        commit = {
            "token": token,
            "previous": turn.cursor,
            "cursor": turn.end,
            "erasures": turn.erasures,
            "busy": busy,
            "writes": writes,
            "fired": turn.timers,
            "timers": [(*timer, due) for timer, due in self._timers.items()],
            "events": self._events,
            "signals": list(self._signals),
            "bytes": self._bytes,
        }
        return not await board.run(_COMMIT, to_json(commit), more_keys=keys)
