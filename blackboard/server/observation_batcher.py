"""Batches a board's concurrent observations into one script call, and so into one fsync."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import anyio

from blackboard.model.errors import BlackboardError
from blackboard.model.limits import Limits
from blackboard.model.schemas import SchemaCheck
from blackboard.server.backpressure import Backpressure
from blackboard.server.jobs import BackgroundJobs
from blackboard.server.progress import controller_reaches
from blackboard.server.schemas import BoardSchemas, SchemaChecker, fault_error
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.stores import boards, observation_names, observations
from namespaces.stores.observations import (
    AddResult,
    PoliciesChanged,
    PreparedObservation,
    Refused,
    StoredObservation,
    TopicFull,
)
from namespaces.stores.writes import WriteHeader

_MAX_BATCH_ROWS = 500
_SLOWED_INTERVAL = 0.02
_FULL_TOPIC_TIMEOUT = 0.8

ToResult = Callable[[list[StoredObservation], int], Any]
"""Builds a request's result from its observations, and how many of them were duplicates."""


class SchemaRule(Protocol):
    """How to check a request, once the board's schemas are known."""

    def checks(self, schemas: BoardSchemas) -> list[SchemaCheck]: ...

    def name(self, position: int) -> str:
        """What the request calls the value at this position."""


@dataclass(slots=True)
class _PendingWrite:
    board: BoardStore
    write_header: WriteHeader
    rows: list[PreparedObservation]
    result: asyncio.Future[Any]
    to_result: ToResult
    rule: SchemaRule
    schemas: BoardSchemas | None = None
    """Those that it was last checked against, or is being checked against."""
    is_checking: bool = False
    refusal: Exception | None = None


class ObservationBatcher:
    """While one batch is in flight to Redis, the next one accumulates."""

    def __init__(self, limits: Limits, jobs: BackgroundJobs, checker: SchemaChecker) -> None:
        self._limits = limits
        self._jobs = jobs
        self._queues: dict[str, deque[_PendingWrite]] = {}
        self._checker = checker
        self._backpressure = Backpressure()
        self._changed = asyncio.Event()
        """Set when a write is queued or its check ends."""

    def submit(
        self,
        board: BoardStore,
        write_header: WriteHeader,
        rows: list[PreparedObservation],
        to_result: ToResult,
        rule: SchemaRule,
    ) -> asyncio.Future[Any]:
        """Queues the rows immediately, so that they are written in the order of the calls."""
        result = asyncio.get_running_loop().create_future()
        if board.name not in self._queues:
            self._queues[board.name] = deque()
            self._jobs.start(self._drain, board.name)
        write = _PendingWrite(board, write_header, rows, result, to_result, rule)
        self._queues[board.name].append(write)
        self._changed.set()
        return result

    async def _drain(self, name: str) -> None:
        queue = self._queues[name]
        try:
            while queue:
                slowed = await self._slowed(queue) if self._backpressure.is_due(name) else set()
                schemas = self._checker.last_seen(name)
                if schemas or slowed:
                    batch = self._take_ready(queue, schemas, slowed)
                else:
                    batch = _take_batch(queue)
                if batch:
                    self._backpressure.count(name, sum(len(write.rows) for write in batch))
                    await self._write_batch(batch, schemas)
                else:
                    await self._wait(queue, is_slowed=bool(slowed))
        finally:
            del self._queues[name]

    async def _wait(self, queue: deque[_PendingWrite], *, is_slowed: bool) -> None:
        """Waits for a new write or a check's end, and at most a moment for the controller."""
        queued = len(queue)
        with anyio.move_on_after(_SLOWED_INTERVAL if is_slowed else None):
            self._changed.clear()
            await self._changed.wait()
            while is_slowed and len(queue) == queued:  # The change was another board's.
                self._changed.clear()
                await self._changed.wait()

    async def _slowed(self, queue: deque[_PendingWrite]) -> set[str]:
        board = queue[0].board
        try:
            lag = await boards.lag(board)
        except Exception:  # The write then meets the same error, and reports it.
            return set()
        queued = ((write.write_header["source"], len(write.rows)) for write in queue)
        return self._backpressure.slowed(board.name, lag, queued)

    def _take_ready(
        self, queue: deque[_PendingWrite], schemas: BoardSchemas, slowed: set[str]
    ) -> list[_PendingWrite]:
        """A write that is slowed or being checked holds back only its source's later writes."""
        ready, waiting, held = deque[_PendingWrite](), list[_PendingWrite](), set(slowed)
        for write in queue:
            if schemas and write.schemas is not schemas and not write.is_checking:
                write.schemas, write.refusal = schemas, None
                if checks := write.rule.checks(schemas):
                    write.is_checking = True
                    self._jobs.start(self._check, write, checks)
            if write.is_checking:
                held.add(write.write_header["source"])
            (waiting if write.write_header["source"] in held else ready).append(write)
        batch = _take_batch(ready)
        queue.clear()
        queue.extend([*ready, *waiting])
        return batch

    async def _check(self, write: _PendingWrite, checks: list[SchemaCheck]) -> None:
        try:
            if faults := await self._checker.faults(write.write_header["source"], checks):
                at = faults[0].position
                write.refusal = fault_error(write.rule.name(at), faults[0], index=at)
        except Exception as error:
            write.refusal = error
        write.is_checking = False
        self._changed.set()

    async def _write_batch(self, batch: list[_PendingWrite], schemas: BoardSchemas) -> None:
        board = batch[0].board
        try:
            try:
                outcomes = await self._add(batch, schemas)
            except PoliciesChanged as changed:
                await self._checker.refresh(board, changed.revision)
                self._queues[board.name].extendleft(reversed(batch))
                return
        except Exception as error:
            for write in batch:
                _fail(write, error)
            return
        for write, added in zip(batch, outcomes, strict=True):
            if added.error or added.resent or min(added.seqs, default=0) < 0:
                self._jobs.start(self._finish_special_case, write, added)
            elif not write.result.done():
                write.result.set_result(write.to_result(_to_stored(write.rows, added), 0))

    async def _add(
        self, batch: list[_PendingWrite], schemas: BoardSchemas | None = None
    ) -> list[AddResult]:
        # A refused write is sent too: an earlier try may have landed before the schema was set.
        requests: list[tuple[WriteHeader, list[PreparedObservation]]] = [
            ({**write.write_header, "refused": True}, write.rows)
            if write.refusal and write.schemas is schemas
            else (write.write_header, write.rows)
            for write in batch
        ]
        revision = None if schemas is None else schemas.revision
        return await observation_names.add(
            batch[0].board, requests, self._limits.topic_findings, revision
        )

    async def _finish_special_case(self, write: _PendingWrite, added: AddResult) -> None:
        """Handles the rare cases: an error, or rows that the board already had (a negative seq)."""
        try:
            added = await self._retry_while_topic_is_full(write, added)
            if isinstance(added.error, Refused) and write.refusal:
                raise write.refusal
            if added.error is not None:
                raise self._to_client_error(added.error, len(added.seqs), len(write.rows))
            older = [abs(s) for at, s in enumerate(added.seqs) if s < 0 or at < added.resent]
            found = await observations.fetch(write.board, older)
            stored = [found.get(sent.seq, sent) for sent in _to_stored(write.rows, added)]
            result = write.to_result(stored, sum(seq < 0 for seq in added.seqs))
        except Exception as error:
            _fail(write, error)
        else:
            if not write.result.done():
                write.result.set_result(result)

    async def _retry_while_topic_is_full(self, write: _PendingWrite, added: AddResult) -> AddResult:
        """A replaced value frees its place in the topic once the controller has processed that."""
        while isinstance(added.error, TopicFull):
            head = (await boards.progress(write.board)).head
            await controller_reaches(write.board, head, _FULL_TOPIC_TIMEOUT)
            written = len(added.seqs)
            (added,) = await self._add([write])
            if len(added.seqs) == written:
                break
        return added

    def _to_client_error(self, error: Exception, written: int, sent: int) -> Exception:
        if isinstance(error, TopicFull):
            error = self._limits.exceeded(
                "topic_findings",
                "The topic has no room for another distinct value (its lists may have ten times "
                "as many items in all)",
            )
        if sent > 1 and isinstance(error, BlackboardError):
            message = f"{error.message} The first {written:,} of {sent:,} were written."
            return type(error)(message, written=written, **error.details)
        return error


def _take_batch(queue: deque[_PendingWrite]) -> list[_PendingWrite]:
    batch: list[_PendingWrite] = []
    rows = size = 0
    while queue and rows < _MAX_BATCH_ROWS and size < PAGE_BYTES:
        batch.append(write := queue.popleft())
        rows += len(write.rows)
        size += sum([len(row.record) for row in write.rows])
    return batch


def _to_stored(rows: list[PreparedObservation], added: AddResult) -> list[StoredObservation]:
    return [
        observations.decode(abs(seq), (added.time, 0, row.content))
        for row, seq in zip(rows, added.seqs, strict=True)
    ]


def _fail(write: _PendingWrite, error: Exception) -> None:
    if not write.result.done():
        write.result.set_exception(error)
