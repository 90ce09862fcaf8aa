"""Moving a board's clock, for tests. It is Redis's clock plus the `skew` in the board's header."""

from datetime import datetime

from blackboard.model.record import from_micros
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.writes import WriteHeader, encoded

_ADVANCE = Script("sandbox/advance")


async def advance(board: BoardStore, write_header: WriteHeader, seconds: float) -> datetime:
    return from_micros(int(await board.run(_ADVANCE, encoded(write_header), round(seconds * 1e6))))
