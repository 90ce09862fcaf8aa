"""Waits for the controller to process a board's log."""

from namespaces.board_store import BoardStore
from namespaces.stores import boards


async def controller_reaches(board: BoardStore, seq: int, timeout: float) -> bool:
    """Returns whether the controller processes `seq` within the timeout."""

    async def check() -> bool | None:
        progress = await boards.progress(board)
        return progress.cursor >= min(seq, progress.head) or None

    return bool(await board.until(check, "progress", timeout=timeout))
