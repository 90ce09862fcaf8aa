"""What happens when a timer is due. `lua/lib/timers.lua` sets them."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from blackboard.model.discovery import modules_of
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script

Firing = Callable[[BoardStore, list[str]], Awaitable[object]]

_FIRINGS: dict[str, Firing] = {}


class Timer(NamedTuple):
    kind: str
    id: str
    due: int


def on_timer(kind: str, action: Script | Firing) -> None:
    """Has the controller pass the ids of due timers of this kind to a script or a function.

    The script calls `take_timer` for each. A kind with no action goes to the controller's stages.
    """
    _FIRINGS[kind] = (
        (lambda board, ids: board.run(action, *ids)) if isinstance(action, Script) else action
    )


def firing_for(kind: str) -> Firing | None:
    modules_of("namespaces.stores")
    return _FIRINGS.get(kind)
