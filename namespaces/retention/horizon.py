"""Where a board's history starts."""

from dataclasses import dataclass
from typing import Any

from blackboard.model.settings import RetentionSettings
from namespaces.board_store import BoardStore
from namespaces.redis.connection import Argument
from namespaces.redis.scripts import Script
from namespaces.stores.leases import micros

_BEGIN = Script("retention/begin")


@dataclass(frozen=True, slots=True)
class Horizon:
    """Times are microseconds."""

    board: BoardStore
    created: int
    first: int
    """The first seq of the log."""
    before: int
    """Work that was finished before this time is let go."""
    now: int

    async def run(self, script: Script, *arguments: Argument) -> Any:
        """Runs a script that includes `horizon`. Raises `WrongState` if the board was replaced."""
        return await self.board.run(script, self.created, self.first, *arguments)

    async def run_through(self, script: Script, *arguments: Argument) -> None:
        """Runs a script that takes and gives a scan's cursor, until the scan is complete."""
        cursor = await self.run(script, 0, *arguments)
        while cursor != b"0":
            cursor = await self.run(script, cursor, *arguments)


async def advance(board: BoardStore, settings: RetentionSettings) -> Horizon | None:
    """Moves the start of the log, if a sweep is due."""
    found = await board.run(_BEGIN, micros(settings.seconds), settings.entries)
    return Horizon(board, *found) if found else None
