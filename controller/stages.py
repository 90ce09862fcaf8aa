"""Stages: the parts of the controller that decide."""

import importlib
import importlib.util
import pkgutil
from collections.abc import Callable
from functools import cache
from typing import Protocol

import controller
from blackboard.model.settings import Settings
from namespaces.board_store import BoardStore
from namespaces.stores.commits import Commit, Turn


class Stage(Protocol):
    """Decides for one board, for as long as all its commits land.

    It is thrown away and made anew after anything else, so its memory may run ahead of Redis.
    """

    async def decide(self, turn: Turn, commit: Commit) -> None:
        """Loads what the turn needs, decides, and adds the decisions to the commit.

        A turn may be empty. Keep one to a few tens of milliseconds.
        """

    def busy(self) -> str | None:
        """Background work that is left, in words. While there is some, turns keep coming."""


StageMaker = Callable[[BoardStore, Settings], Stage]


@cache
def stage_makers() -> list[StageMaker]:
    """The `STAGE` of each `controller/<area>/stage.py`."""
    areas = (found.name for found in pkgutil.iter_modules(controller.__path__) if found.ispkg)
    modules = (f"controller.{area}.stage" for area in areas)
    return [importlib.import_module(m).STAGE for m in modules if importlib.util.find_spec(m)]
