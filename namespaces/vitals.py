"""A board's figures for monitoring."""

from typing import NamedTuple

from namespaces import agents
from namespaces.agents import Standing
from namespaces.runs import items
from namespaces.scripts import Script
from namespaces.store import BoardStore

_VITALS = Script("boards/vitals")


class Vitals(NamedTuple):
    events: int
    log_entries: int
    bytes: int
    lag_events: int
    lag_seconds: float
    open_conflicts: int
    open_breakers: int
    unknown_actions: int
    pending_approvals: int
    agents: dict[str, Standing]


async def read_vitals(board: BoardStore) -> Vitals:
    head, kept, size, behind, waited, conflicts, breakers = await board.run(_VITALS)
    return Vitals(
        head, kept, size, behind, waited / 1e6, conflicts, breakers,
        await items.count_in_state(board, "x", "unknown"),
        await items.count_in_state(board, "p", "pending"),
        await agents.standings(board, await agents.names(board)),
    )  # fmt: skip
