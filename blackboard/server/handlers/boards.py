"""Whole boards: listing, settling and deleting them."""

from blackboard.model.errors import NotSettled
from blackboard.model.operations.administering import (
    BoardSummary,
    DeleteBoard,
    ListBoards,
    ReadSummary,
    Settle,
)
from blackboard.model.record import Page
from blackboard.server.auth import may_use
from blackboard.server.calls import Call, handles
from namespaces import boards
from namespaces.store import BoardStore


async def _summary(board: BoardStore) -> BoardSummary:
    progress = await boards.progress(board)
    return BoardSummary(
        name=board.name,
        seq=progress.head,
        behind=progress.head - progress.cursor,
        bytes=progress.bytes,
    )


@handles(ReadSummary)
async def summary(call: Call, request: ReadSummary) -> BoardSummary:
    return await _summary(call.board)


@handles(ListBoards)
async def list_boards(call: Call, request: ListBoards) -> Page[BoardSummary]:
    link = call.gateway.link
    names = [
        name
        for name in await boards.names(link)
        if name > (request.page or "") and may_use(call.caller.token, name)
    ]
    return Page[BoardSummary](
        items=[await _summary(BoardStore(link, name)) for name in names[: request.limit]],
        next=names[request.limit - 1] if len(names) > request.limit else None,
    )


@handles(Settle)
async def settle(call: Call, request: Settle) -> None:
    waiting_for: list[str] = []

    async def look() -> bool | None:
        waiting_for[:] = await _unsettled(call.board, request.tasks)
        return None if waiting_for else True

    if not await call.board.until(look, "progress", timeout=request.timeout):
        raise NotSettled(
            f"The board has not settled within {request.timeout:g} s: {'; '.join(waiting_for)}.",
            waiting_for=waiting_for,
        )


async def _unsettled(board: BoardStore, with_tasks: bool) -> list[str]:
    progress = await boards.progress(board)
    reasons = []
    if (behind := progress.head - progress.cursor) > 0:
        reasons.append(f"the controller has {behind:,} entries to go (is one running?)")
    if progress.busy:
        reasons.append(f"the controller is {progress.busy}")
    if progress.due_timers:
        reasons.append(f"{progress.due_timers:,} timers are due")
    return reasons


@handles(DeleteBoard)
async def delete(call: Call, request: DeleteBoard) -> None:
    await boards.delete(call.board)
