"""A board's figures for monitoring."""

from typing import NamedTuple

from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores import agents
from namespaces.stores.agents import AgentStatus
from namespaces.stores.runs import items

_VITALS = Script("boards/vitals")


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
    head, kept, size, behind, waited, conflicts, breakers = await board.run(_VITALS)
    return BoardMetrics(
        head, kept, size, behind, waited / 1e6, conflicts, breakers,
        await items.count_in_state(board, "x", "unknown"),
        await items.count_in_state(board, "p", "pending"),
        await agents.statuses(board, await agents.names(board)),
    )  # fmt: skip
