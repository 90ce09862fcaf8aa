"""Whole boards: listing, settling and deleting them."""

from blackboard.model.errors import NotSettled
from blackboard.model.operations import boards as ops
from blackboard.model.record import Page
from blackboard.server.auth import may_use
from blackboard.server.context import Call
from blackboard.server.problems import problems_of, waits_for_space
from blackboard.server.router import Router
from namespaces.board_store import BoardStore
from namespaces.stores import agents, boards
from namespaces.stores.boards import Progress

router = Router()


async def _summary(call: Call, board: BoardStore) -> ops.BoardSummary:
    progress = await boards.progress(board)
    return ops.BoardSummary(
        name=board.name,
        seq=progress.head,
        behind=progress.head - progress.cursor,
        bytes=progress.bytes,
        problems=tuple(await problems_of(board, progress, call.rights)),
    )


@router.handles(ops.ReadSummary)
async def summary(call: Call, request: ops.ReadSummary) -> ops.BoardSummary:
    return await _summary(call, call.board)


@router.handles(ops.ListBoards)
async def list_boards(call: Call, request: ops.ListBoards) -> Page[ops.BoardSummary]:
    redis = call.services.redis
    names = [
        name
        for name in await boards.names(redis)
        if name > (request.page or "") and may_use(call.caller.token, name)
    ]
    return Page[ops.BoardSummary](
        items=[await _summary(call, BoardStore(redis, name)) for name in names[: request.limit]],
        next=names[request.limit - 1] if len(names) > request.limit else None,
    )


@router.handles(ops.Settle)
async def settle(call: Call, request: ops.Settle) -> None:
    waiting_for: list[str] = []

    async def check() -> bool | None:
        progress = await boards.progress(call.board)
        waiting_for[:] = _pending_controller_work(progress)
        if request.tasks and waits_for_space(progress):
            waiting_for.append("the board is too full for the controller to create tasks")
        return None if waiting_for or (request.tasks and progress.active_tasks) else True

    if await call.board.until(check, "progress", timeout=request.timeout):
        return
    if request.tasks:
        waiting_for += await _pending_agent_work(call.board)
    what = "; ".join(waiting_for) or "tasks were still running"
    raise NotSettled(
        f"The board has not settled within {request.timeout:g} s: {what}.", waiting_for=waiting_for
    )


def _pending_controller_work(progress: Progress) -> list[str]:
    reasons = []
    if behind := progress.head - progress.cursor + progress.outcomes + progress.due_timers:
        reasons.append(f"the controller is {behind:,} behind (is one running?)")
    if progress.busy:
        reasons.append(f"the controller is {progress.busy}")
    return reasons


async def _pending_agent_work(board: BoardStore) -> list[str]:
    reasons = []
    for name, status in (await agents.statuses(board, await agents.names(board))).items():
        ready, running = status.tasks["ready"], status.tasks["running"]
        if ready or running:
            reason = f'"{name}" has {ready:,} ready and {running:,} running tasks'
            if not status.processes:
                reason += ", and no process of it is running"
            elif status.spend_breaker is not None:
                reason += ", and its spend breaker is open"
            elif status.state != "closed":
                reason += ", and its failure breaker is open"
            reasons.append(reason)
    return reasons


@router.handles(ops.DeleteBoard)
async def delete(call: Call, request: ops.DeleteBoard) -> None:
    await boards.delete(call.board)
