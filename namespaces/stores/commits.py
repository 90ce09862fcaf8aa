"""Reads the controller's input for a turn, and commits its decisions."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import from_json, to_json

from blackboard.model.dispatch_records import NewTask, TaskOutcome
from blackboard.model.set_aside import BoardPart
from blackboard.model.topics.items import item_index, record_seq
from blackboard.model.topics.versions import TopicVersion
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores import log
from namespaces.stores.log import LogEntry
from namespaces.stores.replies import pairs
from namespaces.stores.timers import Timer

_READ_TURN = Script("controller/read_turn")
_COMMIT = Script("controller/commit")

MAX_ENTRIES = 500
_MAX_TIMERS = 500


@dataclass(slots=True)
class Turn:
    """The input of one pass of the control loop, read atomically. Times are microseconds."""

    cursor: int
    head: int
    now: int
    next_timer: int | None
    busy: str
    """The stages' unfinished background work, as of the last commit."""
    timers: list[Timer]
    revisions: dict[str, int]
    entries: list[LogEntry]
    outcomes: list[TaskOutcome] = field(default_factory=list)
    number: int = 0
    """The number of commits before this turn."""
    dispatched: int = 0
    """The last entry whose tasks were created. It is the cursor, unless they are very many."""
    board_bytes: int = 0
    set_aside: Collection[BoardPart] = ()
    """The parts that the stages must skip."""
    retried: Collection[BoardPart] = ()
    """The parts that were skipped until this turn."""

    @property
    def end(self) -> int:
        """The cursor after this turn."""
        return self.entries[-1].seq if self.entries else self.cursor

    @property
    def erasures(self) -> int:
        """How many erasures may have changed what the stages read."""
        return self.revisions.get("erasures", 0) - self.revisions.get("other_erasures", 0)

    @property
    def has_input(self) -> bool:
        return bool(self.entries or self.timers or self.outcomes)

    @property
    def is_caught_up(self) -> bool:
        return self.end == self.head

    @property
    def seconds_to_timer(self) -> float:
        return ((self.next_timer or math.inf) - self.now) / 1e6


async def read_turn(board: BoardStore, max_entries: int = MAX_ENTRIES) -> Turn:
    cursor, head, now, next_timer, busy, due, revisions, entries, ended, *numbers = await board.run(
        _READ_TURN, max_entries, PAGE_BYTES, _MAX_TIMERS
    )
    timers = []
    for member, score in pairs(due):
        kind, _, id = member.decode().partition(" ")
        timers.append(Timer(kind, id, int(float(score))))
    counts = {k.decode(): int(v) for k, v in pairs(revisions)}
    outcomes = [
        TaskOutcome(task, agent, [int(seq) for seq in seqs.split()], *rest)
        for task, agent, seqs, *rest in map(from_json, ended)
    ]
    return Turn(
        cursor, head, now, next_timer or None, busy.decode(), timers, counts, log.decode(entries),
        outcomes, *numbers,
    )  # fmt: skip


class Commit:
    """Writes that are applied atomically. The last write to a field or member wins."""

    def __init__(self) -> None:
        self.topic_versions: dict[str, TopicVersion] = {}
        """The newest version of each topic that this commit changes, for later stages."""
        self._fields: dict[str, dict[str, str | bytes | None]] = {}
        self._members: dict[str, dict[str, float | None]] = {}
        self._timers: dict[tuple[str, str], int] = {}
        self._events: list[tuple[str, dict[str, Any]]] = []
        self._signals: set[str] = set()
        self._tasks: list[NewTask] = []
        self._listed: list[tuple[str, int, str]] = []
        self._bytes = 0
        self._undispatched_from = 0

    def __bool__(self) -> bool:
        return any(value for name, value in vars(self).items() if name != "_undispatched_from")

    def dispatched(self, turn: Turn) -> int:
        """The last entry that has its tasks, once this is applied."""
        return self._undispatched_from - 1 if self._undispatched_from else turn.end

    @property
    def has_tasks(self) -> bool:
        return bool(self._tasks)

    def put(self, key: str, field: str, value: str | bytes) -> None:
        """Sets a field of a hash. Bytes must be UTF-8."""
        self._fields.setdefault(key, {})[field] = value

    def drop(self, key: str, field: str) -> None:
        self._fields.setdefault(key, {})[field] = None

    def index(self, key: str, member: str, score: float = 0) -> None:
        """Adds a member to a sorted set."""
        self._members.setdefault(key, {})[member] = score

    def index_all(self, key: str, members: Mapping[str, float | None]) -> None:
        """Adds members with their scores, and removes those whose score is None."""
        if members:
            self._members.setdefault(key, {}).update(members)

    def unindex(self, key: str, member: str) -> None:
        self._members.setdefault(key, {})[member] = None

    def score(self, key: str, member: str, stored: float | None) -> float | None:
        """A member's score once this is applied, given the one in Redis."""
        return self._members.get(key, {}).get(member, stored)

    def list_topic(self, id: str, section: int, subject: str) -> None:
        """Records a change in the indexes of `topic_sections.py`."""
        self._listed.append((id, section, subject))

    def set_timer(self, kind: str, id: str, due: int) -> None:
        self._timers[kind, id] = due

    def clear_timer(self, kind: str, id: str) -> None:
        self._timers[kind, id] = 0

    def notify(self, signal: str) -> None:
        self._signals.add(signal)

    def enqueue(self, task: NewTask) -> None:
        self._tasks.append(task)

    def dispatch_later(self, seq: int) -> None:
        """Leaves the tasks of the entries from `seq` on to a later turn."""
        self._undispatched_from = seq

    def charge(self, size: int) -> None:
        """Adds to the board's size in bytes. `size` may be negative."""
        self._bytes += size

    def emit(
        self,
        type: str,
        *,
        cause: LogEntry | None = None,
        observation: int = 0,
        source: str | None = None,
        ref: str | None = None,
        namespace: str | None = None,
        data: dict[str, Any] | None = None,
        demoted: str | None = None,
    ) -> None:
        """Appends to the log, on the chain of `cause`. `data` holds ids and numbers only.

        `demoted` is the id of the finding that the event demotes.
        """
        if (index := item_index(observation)) is not None:
            observation, data = record_seq(observation), {**(data or {}), "item": index}
        fields = {
            "chain": cause and cause.chain,
            "task": cause and cause.task,
            "observation": observation,
            "source": source,
            "ref": ref,
            "namespace": namespace,
            "data": data and to_json(data),
            "demoted": demoted,
        }
        self._events.append((type, {name: value for name, value in fields.items() if value}))

    async def apply(self, board: BoardStore, turn: Turn, token: str, busy: str) -> bool:
        """Writes everything and advances the cursor, or returns False if the turn is stale."""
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
            "number": turn.number,
            "outcomes": [(outcome.task, outcome.ending) for outcome in turn.outcomes],
            "tasks": self._tasks,
            "cursor": turn.end,
            "dispatched": self.dispatched(turn),
            "epoch": turn.entries[-1].time if turn.entries else 0,
            "erasures": turn.erasures,
            "busy": busy,
            "writes": [write for write in writes if write[-1]],
            "listed": self._listed,
            "fired": turn.timers,
            "timers": [(*timer, due) for timer, due in self._timers.items()],
            "events": self._events,
            "signals": list(self._signals),
            "bytes": self._bytes,
        }
        return not await board.run(_COMMIT, to_json(commit), extra_keys=keys)
