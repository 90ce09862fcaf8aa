"""What the controller does when a timer is due. Scripts set timers with `lua/lib/timers.lua`."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores import archives
from namespaces.stores.runs import waiting

HANDOFF_TIMER = "handoff"
"""Tells a run that its handoff has failed. The id is the event's seq, a space and the reason."""

TimerAction = Callable[[BoardStore, list[str]], Awaitable[object]]
"""Takes the ids of the due timers of one kind."""


class Timer(NamedTuple):
    kind: str
    id: str
    due: int


def _run(script: Script) -> TimerAction:
    """The script must call `take_timer` for each id."""
    return lambda board, ids: board.run(script, *ids)


_ACTIONS: dict[str, TimerAction] = {
    "observation": _run(Script("observations/expire")),
    "memory": _run(Script("memories/expire")),
    "claim": _run(Script("claims/expire")),
    "upload": _run(Script("blobs/expire_uploads")),
    "worker": _run(Script("agents/expire_workers")),
    "versions": _run(Script("agents/review_versions")),
    "task": _run(Script("tasks/expire_leases")),
    "task_due": _run(Script("tasks/queue_due")),
    "run": _run(Script("runs/expire_leases")),
    "run_expiry": _run(Script("runs/expire")),
    "approval": _run(Script("runs/expire_approvals")),
    HANDOFF_TIMER: _run(Script("runs/fail_handoffs")),
    "discarded": waiting.withdraw_approvals,
    "snapshot": lambda board, ids: archives.drop_if_expired(board),
}


def action_for(kind: str) -> TimerAction | None:
    """Returns None for a kind of timer that the controller's stages handle."""
    return _ACTIONS.get(kind)
