"""Stored tasks. `lua/lib/tasks.lua` moves them between states.

| Key | Holds |
|---|---|
| `tasks` | number → a `StoredTask`, as JSON |
| `task_errors` | number → the traceback of its last failure |
| `task_numbers` | the numbers of all that are listed |
| `tasks_by_state` | `<state>\\n<agent>\\n<number>` |
| `task_queue` | `<agent>\\n<priority, inverted><turn><number>` of those that can be taken now |
| `task_lanes` | `<lane><place><number>` of unfinished serial tasks |
| `latest_tasks` | a `latest` key → the newest task that has it |
| `task_outcomes` | ended attempts that the controller has yet to judge |
| `task_writes` | what unfinished tasks have written; see `lua/lib/task_writes.lua` |
| `trips` | "<kind> <allowance>" → a loop or budget breaker that is open |
"""

import json
from collections.abc import Awaitable, Sequence
from typing import Literal, NamedTuple, NotRequired, TypedDict

from pydantic_core import from_json

from namespaces.board_store import BoardStore
from namespaces.redis.keys import padded, starting_with
from namespaces.redis.scripts import Script
from namespaces.stores import log
from namespaces.stores.leases import micros
from namespaces.stores.log import LogEntry
from namespaces.stores.writes import WriteHeader, encoded

_TAKE = Script("tasks/take")
_END = Script("tasks/end")
_RETRY = Script("tasks/retry")
_DISCARD = Script("tasks/discard")

PRESENCE_SECONDS = 10
"""A process counts as present for this long after its last heartbeat, or for its tasks' lease."""


class NewTask(TypedDict):
    agent: str
    handler: str
    priority: int
    seqs: str
    """Of the events that woke it, with spaces between."""
    chain: int
    line: str
    """Its line of causes, ending with itself, as JSON: [[agent, topic, seq], ...]."""
    allowance: str
    """Names the budget that it and its descendants draw on."""
    observation: NotRequired[int]
    """Gives a subject to the events about it."""
    promotions: NotRequired[str]
    """The topic ids and value keys of the promotions that woke it."""
    addressed: NotRequired[bool]
    lane: NotRequired[str]
    latest: NotRequired[str]
    breaker: NotRequired[Literal["loop", "budget"]]
    why: NotRequired[str]
    cycle: NotRequired[list[str]]


class StoredTask(NewTask):
    """Times are milliseconds."""

    number: int
    state: Literal["ready", "running", "waiting", "done", "parked", "dead", "discarded"]
    attempt: int
    failures: int
    losses: int
    created: int
    updated: int
    due: NotRequired[int]
    deliveries: NotRequired[int]


class Trip(TypedDict):
    kind: Literal["loop", "budget"]
    agent: str
    chain: int
    why: str
    cycle: NotRequired[list[str]]
    opened: int
    parked: int


class TakenTasks(NamedTuple):
    status: str
    """"unknown" if the board has no such agent, "left" if the process is to get nothing more."""
    wait: float
    """Seconds until a rate or a breaker lets more through; 0 if neither is in the way."""
    tasks: list[tuple[StoredTask, list[LogEntry]]]


def seqs_of(task: NewTask) -> list[int]:
    return [int(seq) for seq in task["seqs"].split()]


async def take(
    board: BoardStore, write_header: WriteHeader, worker: str, token: str, seconds: float, most: int
) -> TakenTasks:
    presence = micros(min(seconds, PRESENCE_SECONDS))
    status, wait, *found = await board.run(
        _TAKE, encoded(write_header), worker, token, micros(seconds), most, presence
    )
    pairs = zip(map(from_json, found[::2]), map(log.decode, found[1::2]), strict=True)
    return TakenTasks(status.decode(), wait / 1e6, list(pairs))


def end(
    board: BoardStore,
    write_header: WriteHeader,
    outcome: str,
    error: str | None,
    seconds: float | None,
) -> Awaitable[None]:
    """Queued at once, so that the endings of one batch share a round trip."""
    wait = micros(seconds) if seconds else 0
    return board.start(_END, encoded(write_header), outcome, error or "", wait)


async def retry(board: BoardStore, write_header: WriteHeader, number: int) -> None:
    await board.run(_RETRY, encoded(write_header), number)


async def discard(board: BoardStore, write_header: WriteHeader, number: int) -> None:
    await board.run(_DISCARD, encoded(write_header), number)


async def fetch(board: BoardStore, numbers: Sequence[int]) -> list[StoredTask]:
    records = await board.read("HMGET", "tasks", *numbers) if numbers else []
    return [from_json(record) for record in records if record is not None]


async def errors(board: BoardStore, numbers: Sequence[int]) -> dict[int, str]:
    texts = await board.read("HMGET", "task_errors", *numbers) if numbers else []
    return {number: text.decode() for number, text in zip(numbers, texts, strict=True) if text}


async def numbers_after(board: BoardStore, after: int, count: int) -> list[int]:
    found = await board.read("ZRANGEBYSCORE", "task_numbers", after + 1, "+inf", "LIMIT", 0, count)
    return [int(number) for number in found]


async def numbers_in_state(
    board: BoardStore, state: str, agent: str | None, after: tuple[str, int] | None, count: int
) -> list[tuple[str, int]]:
    """Agents and numbers, in that order, after the given pair."""
    start, stop = starting_with(f"{state}\n" if agent is None else f"{state}\n{agent}\n")
    if after is not None:
        start = b"(" + max(start[1:], f"{state}\n{after[0]}\n{padded(after[1])}".encode())
    members = await board.read("ZRANGEBYLEX", "tasks_by_state", start, stop, "LIMIT", 0, count)
    parts = (member.decode().split("\n") for member in members)
    return [(name, int(number, 16)) for _, name, number in parts]


async def trips(board: BoardStore) -> list[Trip]:
    found: list[Trip] = [json.loads(trip) for trip in await board.read("HVALS", "trips")]
    return sorted(found, key=lambda trip: (trip["opened"], trip["chain"], trip["kind"]))
