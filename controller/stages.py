"""The stages of the controller, in the order in which each turn runs them."""

from collections.abc import Callable
from typing import Protocol

from blackboard.model.settings import Settings
from controller.corroboration import stage as corroboration
from controller.dispatch.stage import DispatchStage
from namespaces.board_store import BoardStore
from namespaces.stores.commits import Commit, Turn


class Stage(Protocol):
    """Decides for one board. It is rebuilt after a failed commit, so it may cache its writes."""

    async def decide(self, turn: Turn, commit: Commit) -> None:
        """Adds a bounded amount of decisions to the commit. The turn may be empty.

        It calls `pause_if_due` in its loops, skips `turn.set_aside`, and ties errors to a part
        with `Blame`. The first stage may cut `turn.entries` short, and the next turn has the rest.
        """

    def busy(self) -> str | None:
        """Describes unfinished background work. Turns keep coming while there is some."""


STAGES: list[Callable[[BoardStore, Settings], Stage]] = [corroboration.STAGE, DispatchStage]
