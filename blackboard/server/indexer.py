"""The gateway's client of the indexing process, which it starts on first use and after a crash."""

import itertools
import logging
import os
import subprocess
import sys
import time
from asyncio import Future, Queue, get_running_loop
from contextlib import suppress
from typing import Any

import anyio
from anyio.abc import ByteSendStream, Process
from anyio.streams.buffered import BufferedByteReceiveStream

from blackboard.model.errors import InternalError, Unavailable, error_for
from blackboard.model.scopes import background
from blackboard.recall.service.messages import (
    MAX_LINE_BYTES,
    IndexerOptions,
    IndexReply,
    IndexRequest,
)
from blackboard.server.jobs import BackgroundJobs

logger = logging.getLogger("blackboard.recall")

_NOTIFY_INTERVAL = 5.0
_MAX_CRASHES = 3
_NICENESS = 10
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Indexer:
    def __init__(self, options: IndexerOptions, jobs: BackgroundJobs) -> None:
        self._options = options
        self._jobs = jobs
        self._numbers = itertools.count(1)
        self._pending: dict[int, Future[IndexReply]] = {}
        self._outbox: Queue[bytes] | None = None
        self._notified_at: dict[str, float] = {}
        self._crashes = 0

    def notify(self, request: IndexRequest) -> None:
        """Sends a request that needs no reply, unless one was just sent for the same board."""
        now = time.monotonic()
        if now - self._notified_at.get(request.board, -_NOTIFY_INTERVAL) >= _NOTIFY_INTERVAL:
            recent = self._notified_at.items()
            self._notified_at = {board: at for board, at in recent if now - at < _NOTIFY_INTERVAL}
            self._notified_at[request.board] = now
            self._send(request)

    async def ask(self, request: IndexRequest) -> Any:
        number = next(self._numbers)
        self._pending[number] = future = get_running_loop().create_future()
        try:
            self._send(request.model_copy(update={"number": number}))
            reply: IndexReply = await future
        finally:
            del self._pending[number]
        if reply.error is not None:
            raise error_for(*reply.error, {})
        return reply.result

    def _send(self, request: IndexRequest) -> None:
        if self._outbox is None:
            self._outbox = Queue()
            self._outbox.put_nowait(self._options.model_dump_json().encode() + b"\n")
            self._jobs.start(self._run, self._outbox)
        self._outbox.put_nowait(request.model_dump_json(exclude_defaults=True).encode() + b"\n")

    async def _run(self, outbox: Queue[bytes]) -> None:
        try:
            # -P: a module in the daemon's working folder must not shadow one of ours.
            process = await anyio.open_process(
                [sys.executable, "-P", "-m", "blackboard.recall.service"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None,
                env=os.environ | _ONE_THREAD,
            )
            try:
                await self._exchange_messages(process, outbox)
            finally:
                with anyio.CancelScope(shield=True), suppress(ProcessLookupError):
                    process.kill()
                    await process.aclose()
            logger.warning("The indexing process ended with status %s.", process.returncode)
        finally:
            self._outbox = None
            self._fail_all()

    async def _exchange_messages(self, process: Process, outbox: Queue[bytes]) -> None:
        assert process.stdin is not None and process.stdout is not None
        with suppress(OSError):
            niceness = os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS
            os.setpriority(os.PRIO_PROCESS, process.pid, niceness)
        lines = BufferedByteReceiveStream(process.stdout)
        async with background() as tasks:
            tasks.start_soon(_write_requests, outbox, process.stdin)
            with suppress(anyio.IncompleteRead):
                while True:
                    line = await lines.receive_until(b"\n", MAX_LINE_BYTES)
                    reply, self._crashes = IndexReply.model_validate_json(line), 0
                    if (future := self._pending.get(reply.number)) and not future.done():
                        future.set_result(reply)

    def _fail_all(self) -> None:
        self._crashes += 1
        # A client retries after `Unavailable`, and the retry starts a new process.
        kind = Unavailable if self._crashes < _MAX_CRASHES else InternalError
        message = "The indexing process ended; the server's log may have the cause. Try again."
        for number, future in self._pending.items():
            if not future.done():
                future.set_result(IndexReply(number=number, error=(kind.code, message)))


async def _write_requests(outbox: Queue[bytes], pipe: ByteSendStream) -> None:
    with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError, OSError):
        while True:
            await pipe.send(await outbox.get())
