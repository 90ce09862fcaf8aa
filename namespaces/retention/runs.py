"""Deletes ended runs in bulk, and keeps what stops their actions from being sent again."""

from collections.abc import Callable

from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores import commits
from namespaces.stores.leases import micros
from namespaces.stores.runs import queries
from namespaces.stores.runs.decoding import Stored

_DELETE = Script("retention/delete_runs")
_PAGE_SIZE = 200


async def delete_ended_runs(
    board: BoardStore,
    older_than: float,
    *,
    dry_run: bool = False,
    may_delete: Callable[[Stored], bool] = lambda _: True,
) -> int:
    """Returns how many runs it has deleted. `older_than` counts from a run's last change."""
    before = (await commits.read_turn(board, 1)).now - micros(older_than)
    total, position = 0, None
    while page := await queries.headers(board, position, _PAGE_SIZE):
        position = page[-1][0]
        keys = [run["key"] for _, run in page if int(run["updated"]) <= before and may_delete(run)]
        while keys:
            done, deleted = await board.run(_DELETE, before, int(dry_run), *keys)
            keys, total = keys[done:], total + deleted
    return total
