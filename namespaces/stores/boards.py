"""Listing and deleting boards, and reading a board's progress."""

from typing import NamedTuple

from namespaces.board_store import BoardStore
from namespaces.redis.client import RedisClient
from namespaces.redis.keys import BOARDS
from namespaces.redis.scripts import Script, board_keys

_PROGRESS = Script("boards/read_progress")
_LAG = Script("boards/read_lag")
_DELETE = Script("boards/delete")


class Progress(NamedTuple):
    head: int
    cursor: int
    """The last entry that the controller has acted on."""
    last_write: int
    """The last entry written by the source that was asked about."""
    bytes: int
    due_timers: int
    busy: str
    """The controller's background work, in words; empty if it has none."""
    outcomes: int
    """Task outcomes that the controller has yet to process."""
    active_tasks: int
    """Ready or running."""
    undispatched: int
    """Entries before the cursor whose tasks have yet to be created."""
    set_aside: int


class Lag(NamedTuple):
    cursor: int
    entries: int
    seconds: float
    """The age of the oldest entry that the controller has not processed."""
    has_controller: bool


async def lag(board: BoardStore) -> Lag:
    cursor, entries, micros, has_controller = await board.run(_LAG)
    return Lag(cursor, entries, micros / 1e6, bool(has_controller))


async def names(redis: RedisClient) -> list[str]:
    return [name.decode() for name in await redis.call("ZRANGE", BOARDS, 0, -1)]


async def progress(board: BoardStore, source: str = "") -> Progress:
    head, cursor, last_write, size, due, busy, *counts = await board.run(_PROGRESS, source)
    return Progress(head, cursor, last_write, size, due, busy.decode(), *counts)


async def delete(board: BoardStore) -> None:
    keys = [store.key(name) for store in (board, board.snapshot()) for name in board_keys()]
    await board.run(_DELETE, other_keys=keys)
    await board.redis.call("ZREM", BOARDS, board.name)
    if await board.read("EXISTS", "meta"):
        # A write has recreated it meanwhile. List it again, or it would have no controller.
        await board.create()
