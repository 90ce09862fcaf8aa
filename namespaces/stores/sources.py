"""Changes to a source. The controller keeps their effect in the source's record in `weights`."""

from collections.abc import Mapping

from pydantic_core import to_json

from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.writes import WriteHeader, encoded

MUTED, UNMUTED, VERSIONED = "source.muted", "source.unmuted", "source.versioned"
RESET = "source.reset"

_CHANGE = Script("sources/change")


async def change(
    board: BoardStore, header: WriteHeader, event: str, source: str, data: Mapping[str, str]
) -> None:
    await board.run(_CHANGE, encoded(header), event, source, to_json(data))


async def exists(board: BoardStore, source: str) -> bool:
    return await board.read("ZSCORE", "sources", source) is not None
