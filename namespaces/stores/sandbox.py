"""Moving a board's clock, for tests. It is Redis's clock plus `skew` in the board's metadata."""

from datetime import datetime

from blackboard.model.record import from_micros
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.writes import WriteHeader, encoded

_ADVANCE = Script("sandbox/advance")


async def advance(board: BoardStore, header: WriteHeader, seconds: float) -> datetime:
    return from_micros(int(await board.run(_ADVANCE, encoded(header), round(seconds * 1e6))))
