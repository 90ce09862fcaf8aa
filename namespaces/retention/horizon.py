"""Where a board's history starts."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field, PositiveInt

from blackboard.model.settings import Section
from namespaces.board_store import BoardStore
from namespaces.redis.connection import Argument
from namespaces.redis.scripts import Script
from namespaces.stores.leases import micros

_BEGIN = Script("retention/begin")
_CENTURY = 100 * 365 * 86_400


class RetentionSettings(Section, table="retention"):
    seconds: float = Field(default=7 * 86_400, ge=1, le=_CENTURY)
    """How far back history goes."""
    entries: PositiveInt = 5_000_000
    """History is also cut to this many entries of the log."""
    done_claim_seconds: float | None = Field(default=None, ge=1, le=_CENTURY)
    """After this long, a key whose claim was done can be claimed again. By default, never."""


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
