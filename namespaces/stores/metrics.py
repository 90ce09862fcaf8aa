"""A board's metrics."""

from typing import NamedTuple

from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores import agents
from namespaces.stores.agents import AgentStatus
from namespaces.stores.runs import items

_READ = Script("boards/read_metrics")


class BoardMetrics(NamedTuple):
    events: int
    log_entries: int
    bytes: int
    lag_events: int
    lag_seconds: float
    open_conflicts: int
    open_breakers: int
    unknown_actions: int
    pending_approvals: int
    agents: dict[str, AgentStatus]


async def read_metrics(board: BoardStore) -> BoardMetrics:
    head, entries, size, lag, lag_micros, conflicts, breakers = await board.run(_READ)
    statuses = await agents.statuses(board, await agents.names(board))
    breakers += sum(status.spend_breaker is not None for status in statuses.values())
    return BoardMetrics(
        head, entries, size, lag, lag_micros / 1e6, conflicts, breakers,
        await items.count_in_state(board, items.ACTION, "unknown"),
        await items.count_in_state(board, items.APPROVAL, "pending"),
        statuses,
    )  # fmt: skip
