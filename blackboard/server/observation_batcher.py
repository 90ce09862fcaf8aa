"""Gathers a board's concurrent observations into one script call, and so one fsync."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from blackboard.model.errors import BlackboardError
from blackboard.server.context import Call
from blackboard.server.services import Services
from namespaces.board_store import PAGE_BYTES
from namespaces.stores import boards, observations
from namespaces.stores.observations import (
    AddResult,
    PreparedObservation,
    StoredObservation,
    TopicFull,
)
from namespaces.stores.writes import WriteHeader

_MOST_ROWS = 1000
_THINNING_SECONDS = 0.8


@dataclass(slots=True)
class _Waiting:
    call: Call
    write_header: WriteHeader
    rows: list[PreparedObservation]
    result: asyncio.Future[Any]
    shape: Callable[[list[StoredObservation], int], Any]


class ObservationBatcher:
    """While one call is on its way to Redis, the next gathers."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._queues: dict[str, deque[_Waiting]] = {}

    def submit(
        self,
        call: Call,
        write_header: WriteHeader,
        rows: list[PreparedObservation],
        shape: Callable[[list[StoredObservation], int], Any],
    ) -> asyncio.Future[Any]:
        """Queues the rows at once. The result is `shape(observations, how many were not new)`."""
        waiting = _Waiting(
            call, write_header, rows, asyncio.get_running_loop().create_future(), shape
        )
        if call.board.name not in self._queues:
            self._queues[call.board.name] = deque()
            self._services.start(self._drain, call.board.name)
        self._queues[call.board.name].append(waiting)
        return waiting.result

    async def _drain(self, name: str) -> None:
        queue = self._queues[name]
        try:
            while queue:
                await self._write(_next_call(queue))
        finally:
            del self._queues[name]

    async def _write(self, batch: list[_Waiting]) -> None:
        try:
            outcomes = await self._add(batch)
        except Exception as error:
            for waiting in batch:
                _fail(waiting, error)
            return
        for waiting, added in zip(batch, outcomes, strict=True):
            if added.refusal or added.resent or min(added.seqs, default=0) < 0:
                self._services.start(self._conclude, waiting, added)
            elif not waiting.result.done():
                waiting.result.set_result(waiting.shape(_as_sent(waiting.rows, added), 0))

    async def _add(self, batch: list[_Waiting]) -> list[AddResult]:
        requests = [(waiting.write_header, waiting.rows) for waiting in batch]
        most_findings = self._services.limits.topic_findings
        return await observations.add(batch[0].call.board, requests, most_findings)

    async def _conclude(self, waiting: _Waiting, added: AddResult) -> None:
        """The rare endings: a refusal, or rows that the board already had."""
        try:
            added = await self._past_crowding(waiting, added)
            if added.refusal is not None:
                raise self._explained(added.refusal, len(added.seqs), len(waiting.rows))
            older = [abs(s) for at, s in enumerate(added.seqs) if s < 0 or at < added.resent]
            found = await observations.fetch(waiting.call.board, older)
            stored = [found.get(sent.seq, sent) for sent in _as_sent(waiting.rows, added)]
            result = waiting.shape(stored, sum(seq < 0 for seq in added.seqs))
        except Exception as error:
            _fail(waiting, error)
        else:
            if not waiting.result.done():
                waiting.result.set_result(result)

    async def _past_crowding(self, waiting: _Waiting, added: AddResult) -> AddResult:
        """Values that their source has since replaced stop counting once the controller sees it."""
        while isinstance(added.refusal, TopicFull):
            head = (await boards.progress(waiting.call.board)).head
            await waiting.call.reached(head, _THINNING_SECONDS)
            written = len(added.seqs)
            (added,) = await self._add([waiting])
            if len(added.seqs) == written:
                break
        return added

    def _explained(self, refusal: Exception, written: int, sent: int) -> Exception:
        if isinstance(refusal, TopicFull):
            refusal = self._services.limits.exceeded(
                "topic_findings", "The topic has no room for another distinct value"
            )
        if sent > 1 and isinstance(refusal, BlackboardError):
            message = f"{refusal.message} The first {written:,} of {sent:,} were written."
            return type(refusal)(message, written=written, **refusal.details)
        return refusal


def _next_call(queue: deque[_Waiting]) -> list[_Waiting]:
    batch: list[_Waiting] = []
    rows = size = 0
    while queue and rows < _MOST_ROWS and size < 4 * PAGE_BYTES:
        batch.append(waiting := queue.popleft())
        rows += len(waiting.rows)
        size += sum([len(row.record) for row in waiting.rows])
    return batch


def _as_sent(rows: list[PreparedObservation], added: AddResult) -> list[StoredObservation]:
    return [
        observations.decode(abs(seq), (added.time, 0, row.said))
        for row, seq in zip(rows, added.seqs, strict=True)
    ]


def _fail(waiting: _Waiting, error: Exception) -> None:
    if not waiting.result.done():
        waiting.result.set_exception(error)
