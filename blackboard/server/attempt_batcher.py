"""Ends the attempts that arrive together in one script call, which costs less than one each."""

import asyncio

from blackboard.model.operations.tasks import EndTask
from blackboard.server.jobs import BackgroundJobs
from namespaces.board_store import BoardStore
from namespaces.stores import tasks
from namespaces.stores.writes import WriteHeader

_MAX_BATCH_SIZE = 64

_Batch = dict[asyncio.Future[None], tuple[WriteHeader, EndTask]]


class AttemptBatcher:
    def __init__(self, jobs: BackgroundJobs) -> None:
        self._jobs = jobs
        self._unsent: dict[str, _Batch] = {}

    def end(self, board: BoardStore, header: WriteHeader, request: EndTask) -> asyncio.Future[None]:
        batch = self._unsent.get(board.name)
        if batch is None or len(batch) == _MAX_BATCH_SIZE:
            batch = self._unsent[board.name] = {}
            self._jobs.start(self._send, board, batch)
        result = asyncio.get_running_loop().create_future()
        batch[result] = header, request
        return result

    async def _send(self, board: BoardStore, batch: _Batch) -> None:
        if self._unsent.get(board.name) is batch:
            del self._unsent[board.name]
        try:
            errors = await tasks.end(board, batch.values())
        except Exception as failure:
            errors = [failure] * len(batch)
        for result, error in zip(batch, errors, strict=True):
            if result.done():
                continue
            if error is None:
                result.set_result(None)
            else:
                result.set_exception(error)
