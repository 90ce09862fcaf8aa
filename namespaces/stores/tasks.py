"""Stored tasks. `lua/lib/tasks.lua` moves them between states.

| Key | Holds |
|---|---|
| `tasks` | number → a `StoredTask`, as JSON |
| `task_errors` | number → the traceback of its last failure |
| `task_numbers` | the numbers of all listed tasks |
| `tasks_by_state` | `<state>\\n<agent>\\n<number>` |
| `task_queue` | `<agent>\\n<priority, inverted><queue position><number>` of ready tasks |
| `unhandled_tasks` | tasks that wait for a handler; see `lua/lib/task_routing.lua` |
| `task_lanes` | `<lane><position><number>` of unfinished serial tasks |
| `latest_tasks` | a `latest` key → the newest task that has it |
| `task_outcomes` | `TaskOutcome`s that the controller has not processed yet |
| `task_writes` | what unfinished tasks have written; see `lua/lib/task_writes.lua` |
| `trips` | "<kind> <budget key>" → a `ChainBreaker`, as JSON |
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from operator import itemgetter
from typing import Literal, NamedTuple, NotRequired, TypedDict

from pydantic_core import from_json, to_json

from blackboard.model.dispatch_records import ChainStep, NewTask
from blackboard.model.operations.tasks import EndTask
from blackboard.model.record import to_micros
from blackboard.model.spending import to_nanos
from namespaces.board_store import BoardStore
from namespaces.redis.errors import script_error
from namespaces.redis.keys import padded, starting_with
from namespaces.redis.scripts import Script
from namespaces.stores import log
from namespaces.stores.leases import micros
from namespaces.stores.log import LogEntry
from namespaces.stores.writes import WriteHeader, encoded

_TAKE = Script("tasks/take")
_END = Script("tasks/end_attempts")
_ABANDON_WAITS = Script("tasks/abandon_waits")
_OF_AGENT = Script("tasks/list_of_agent")
_READ_NEAR = Script("tasks/read_near")
_RETRY = Script("tasks/retry")
_DISCARD = Script("tasks/discard")

_PRESENCE_TIMEOUT = 10
"""A worker is present for this long after a heartbeat, or for its tasks' lease if shorter."""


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
    cost: NotRequired[float]
    """In billionths of a dollar."""
    tokens: NotRequired[float]
    abandoned_waits: NotRequired[str]
    """Hashes that its worker gave, separated by spaces."""


class ChainBreaker(TypedDict):
    """A chain's breaker, which is open while it has parked tasks."""

    kind: Literal["loop", "budget", "spend"]
    agent: str
    chain: int
    why: str
    cycle: NotRequired[list[str]]
    opened: int
    parked: int


class TakenTasks(NamedTuple):
    status: str
    """"unknown" if the board has no such agent, "left" if the worker has left, "outdated" if its
    version has retired."""
    wait: float
    """Seconds until a rate limit or a breaker admits more tasks; 0 if neither applies."""
    tasks: list[tuple[StoredTask, list[LogEntry]]]


def seqs_of(task: NewTask) -> list[int]:
    return [int(seq) for seq in task["seqs"].split()]


def causes_of(task: NewTask) -> list[ChainStep]:
    return [ChainStep(*step) for step in from_json(task["line"])]


async def take(
    board: BoardStore,
    header: WriteHeader,
    worker: str,
    token: str,
    seconds: float,
    max_tasks: int,
    max_chain_spend: float | None = None,
    version: str | None = None,
) -> TakenTasks:
    presence = micros(min(seconds, _PRESENCE_TIMEOUT))
    status, wait, *found = await board.run(
        _TAKE,
        encoded(header),
        worker,
        token,
        micros(seconds),
        max_tasks,
        presence,
        to_nanos(max_chain_spend or 0),
        version or "",
    )
    pairs = zip(map(from_json, found[::2]), map(log.decode, found[1::2]), strict=True)
    return TakenTasks(status.decode(), wait / 1e6, list(pairs))


async def end(
    board: BoardStore, attempts: Iterable[tuple[WriteHeader, EndTask]]
) -> list[Exception | None]:
    """Returns, for each attempt, the error that it was refused with."""
    rows = [
        (
            header,
            request.outcome,
            request.error or "",
            micros(request.seconds) if request.seconds else 0,
            " ".join(request.abandoned_waits),
        )
        for header, request in attempts
    ]
    errors = await board.run(_END, to_json(rows))
    return [script_error(from_json(error)) if error else None for error in errors]


async def abandon_waits(board: BoardStore, header: WriteHeader, waits: Sequence[str]) -> None:
    await board.run(_ABANDON_WAITS, encoded(header), " ".join(waits))


async def retry(board: BoardStore, header: WriteHeader, number: int, seen: datetime | None) -> None:
    await board.run(_RETRY, encoded(header), number, to_micros(seen) if seen else "")


async def discard(
    board: BoardStore, header: WriteHeader, number: int, seen: datetime | None
) -> None:
    await board.run(_DISCARD, encoded(header), number, to_micros(seen) if seen else "")


async def fetch(board: BoardStore, numbers: Sequence[int]) -> list[StoredTask]:
    records = await board.read("HMGET", "tasks", *numbers) if numbers else []
    return [from_json(record) for record in records if record is not None]


async def near(board: BoardStore, agent: str, seq: int) -> list[StoredTask]:
    """The agent's tasks from around an event's turn, oldest first. No index has their events."""
    found: list[StoredTask] = list(map(from_json, await board.run(_READ_NEAR, agent, seq)))
    return sorted(found, key=itemgetter("number"))


async def errors(board: BoardStore, numbers: Sequence[int]) -> dict[int, str]:
    texts = await board.read("HMGET", "task_errors", *numbers) if numbers else []
    return {number: text.decode() for number, text in zip(numbers, texts, strict=True) if text}


async def numbers_after(board: BoardStore, after: int, count: int) -> list[int]:
    found = await board.read("ZRANGEBYSCORE", "task_numbers", after + 1, "+inf", "LIMIT", 0, count)
    return [int(number) for number in found]


async def numbers_in_state(
    board: BoardStore, state: str, agent: str | None, after: tuple[str, int] | None, count: int
) -> list[tuple[str, int]]:
    """Returns sorted (agent, number) pairs, starting after the given pair."""
    start, stop = starting_with(f"{state}\n" if agent is None else f"{state}\n{agent}\n")
    if after is not None:
        start = b"(" + max(start[1:], f"{state}\n{after[0]}\n{padded(after[1])}".encode())
    members = await board.read("ZRANGEBYLEX", "tasks_by_state", start, stop, "LIMIT", 0, count)
    parts = (member.decode().split("\n") for member in members)
    return [(name, int(number, 16)) for _, name, number in parts]


async def numbers_of_agent(board: BoardStore, agent: str, after: int, count: int) -> list[int]:
    """Merges the agent's part of each state's index, in one script, so that no task is missed."""
    return sorted(await board.run(_OF_AGENT, agent, after, count))[:count]


async def chain_breakers(board: BoardStore) -> list[ChainBreaker]:
    found: list[ChainBreaker] = [from_json(each) for each in await board.read("HVALS", "trips")]
    return sorted(found, key=itemgetter("opened", "chain", "kind"))
