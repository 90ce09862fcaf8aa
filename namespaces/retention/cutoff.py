"""The point before which a sweep deletes a board's history."""

from dataclasses import dataclass
from typing import Any

from blackboard.model.settings import RetentionSettings
from namespaces.board_store import BoardStore
from namespaces.redis.connection import Argument
from namespaces.redis.scripts import Script
from namespaces.stores.leases import micros

_ADVANCE = Script("retention/advance_cutoff")


@dataclass(frozen=True, slots=True)
class Cutoff:
    """Times are microseconds."""

    board: BoardStore
    created: int
    """When the board was created. It changes if the board is deleted or restored."""
    first: int
    """The first seq of the log."""
    before: int
    """Work that was finished before this time is deleted."""
    now: int

    async def run(self, script: Script, *arguments: Argument) -> Any:
        """Runs a script that includes `cutoff`. Raises `WrongState` if the board was replaced."""
        return await self.board.run(script, self.created, self.first, *arguments)

    async def run_scan(self, script: Script, *arguments: Argument) -> None:
        """Runs a script that takes and returns a scan's cursor, until the scan is complete."""
        cursor = await self.run(script, 0, *arguments)
        while cursor != b"0":
            cursor = await self.run(script, cursor, *arguments)


async def advance(board: BoardStore, settings: RetentionSettings) -> Cutoff | None:
    """Moves the start of the log, if a sweep is due."""
    found = await board.run(_ADVANCE, micros(settings.seconds), settings.entries)
    return Cutoff(board, *found) if found else None
