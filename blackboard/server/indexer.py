"""The gateway's side of the indexing process, which it starts on first use and again if it dies."""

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

from blackboard._logs import is_json
from blackboard.model.errors import InternalError, Unavailable, error_for
from blackboard.model.scopes import background
from blackboard.recall.service.messages import (
    MAX_LINE_BYTES,
    IndexerOptions,
    IndexReply,
    IndexRequest,
)
from blackboard.server.services import Services

logger = logging.getLogger("blackboard.recall")

_HINT_SECONDS = 5.0
_DEATHS_TOLERATED = 3
_NICENESS = 10
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Indexer:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._numbers = itertools.count(1)
        self._waiting: dict[int, Future[IndexReply]] = {}
        self._outbox: Queue[bytes] | None = None
        self._hinted: dict[str, float] = {}
        self._deaths = 0

    def hint(self, order: IndexRequest) -> None:
        """Sends an order that needs no answer, unless one for its board has just gone."""
        now = time.monotonic()
        if now - self._hinted.get(order.board, -_HINT_SECONDS) >= _HINT_SECONDS:
            self._hinted = {b: at for b, at in self._hinted.items() if now - at < _HINT_SECONDS}
            self._hinted[order.board] = now
            self._send(order)

    async def ask(self, order: IndexRequest) -> Any:
        number = next(self._numbers)
        self._waiting[number] = reply = get_running_loop().create_future()
        try:
            self._send(order.model_copy(update={"number": number}))
            answer: IndexReply = await reply
        finally:
            del self._waiting[number]
        if answer.error is not None:
            raise error_for(*answer.error, {})
        return answer.result

    def _send(self, order: IndexRequest) -> None:
        if self._outbox is None:
            settings = self._services.settings
            start = IndexerOptions(
                redis_url=self._services.redis_url,
                redis_settings=settings.redis,
                settings=settings.recall,
                json_logs=is_json(),
            )
            self._outbox = Queue()
            self._outbox.put_nowait(start.model_dump_json().encode() + b"\n")
            self._services.start(self._run, self._outbox)
        self._outbox.put_nowait(order.model_dump_json(exclude_defaults=True).encode() + b"\n")

    async def _run(self, outbox: Queue[bytes]) -> None:
        try:
            # -P: a module in the daemon's working folder must not stand in for one of ours.
            process = await anyio.open_process(
                [sys.executable, "-P", "-m", "blackboard.recall.service"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None,
                env=os.environ | _ONE_THREAD,
            )
            try:
                await self._converse(process, outbox)
            finally:
                with anyio.CancelScope(shield=True), suppress(ProcessLookupError):
                    process.kill()
                    await process.aclose()
            logger.warning("The indexing process ended with status %s.", process.returncode)
        finally:
            self._outbox = None
            self._fail_all()

    async def _converse(self, process: Process, outbox: Queue[bytes]) -> None:
        assert process.stdin is not None and process.stdout is not None
        with suppress(OSError):
            niceness = os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS
            os.setpriority(os.PRIO_PROCESS, process.pid, niceness)
        lines = BufferedByteReceiveStream(process.stdout)
        async with background() as tasks:
            tasks.start_soon(_pass_on, outbox, process.stdin)
            with suppress(anyio.IncompleteRead):
                while True:
                    line = await lines.receive_until(b"\n", MAX_LINE_BYTES)
                    answer, self._deaths = IndexReply.model_validate_json(line), 0
                    if (reply := self._waiting.get(answer.number)) and not reply.done():
                        reply.set_result(answer)

    def _fail_all(self) -> None:
        self._deaths += 1
        # A client tries again after `Unavailable`, and that starts a new process.
        kind = Unavailable if self._deaths < _DEATHS_TOLERATED else InternalError
        message = "The indexing process ended; the server's log may have the cause. Try again."
        for number, reply in self._waiting.items():
            if not reply.done():
                reply.set_result(IndexReply(number=number, error=(kind.code, message)))


async def _pass_on(outbox: Queue[bytes], pipe: ByteSendStream) -> None:
    with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError, OSError):
        while True:
            await pipe.send(await outbox.get())
