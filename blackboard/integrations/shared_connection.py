"""A connection for frameworks that build their storage with a plain constructor.

Such an object is called from any thread and any event loop, and is seldom closed. So its
connection lives on a thread of its own, opens on first use, and ends with its owner.
"""

import asyncio
import os
import sys
import threading
import weakref
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import AsyncExitStack
from typing import Any, Self, TypeVar

from blackboard import Board, connect

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

T = TypeVar("T")
Work = Callable[[Board], Awaitable[T]]


class _Thread:
    """An event loop, and the connection that is kept on it."""

    def __init__(self, arguments: dict[str, Any]) -> None:
        self.pid = os.getpid()
        self.has_ended = False
        self._loop = new_event_loop()
        self._stopping = asyncio.Event()
        self._board: asyncio.Future[Board] = self._loop.create_future()
        self._working: set[asyncio.Task[Any]] = set()
        self._thread = threading.Thread(
            target=self._run, args=(arguments,), name="blackboard-connection", daemon=True
        )
        self._thread.start()

    def _run(self, arguments: dict[str, Any]) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._keep(arguments))

    async def _keep(self, arguments: dict[str, Any]) -> None:
        async with AsyncExitStack() as stack:
            try:
                self._board.set_result(await stack.enter_async_context(connect(**arguments)))
            except Exception as error:
                self._board.set_exception(error)
                self.has_ended = True
            # After a failure too it waits for its owner, who may still be handing it work.
            await self._stopping.wait()
        if self._working:
            await asyncio.wait(self._working)

    def submit(self, work: Work[T]) -> Future[T]:
        outcome: Future[T] = Future()
        self._loop.call_soon_threadsafe(self._begin, work, outcome)
        return outcome

    def _begin(self, work: Work[T], outcome: Future[T]) -> None:
        if outcome.set_running_or_notify_cancel():
            self._working.add(task := self._loop.create_task(self._do(work, outcome)))
            task.add_done_callback(self._working.discard)

    async def _do(self, work: Work[T], outcome: Future[T]) -> None:
        try:
            outcome.set_result(await work(await self._board))
        except BaseException as error:
            outcome.set_exception(error)

    def stop(self) -> None:
        if self.pid == os.getpid():
            self._loop.call_soon_threadsafe(self._stopping.set)

    def join(self) -> None:
        if self.pid == os.getpid():
            self._thread.join()


class SharedConnection:
    """Runs `work(board)` for sync and async callers. Copies of its owner share it."""

    def __init__(self, board: str, name: str | None, url: str | None, token: str | None) -> None:
        self._arguments = {"board": board, "name": name, "url": url, "token": token}
        self._lock = threading.Lock()
        self._thread: _Thread | None = None
        self._stop: Callable[[], object] = lambda: None

    def submit(self, work: Work[T]) -> Future[T]:
        with self._lock:
            thread = self._thread
            # A first connect that failed is tried again, and a forked child has no thread.
            if thread is None or thread.has_ended or thread.pid != os.getpid():
                self._stop()
                thread = self._thread = _Thread(self._arguments)
                self._stop = weakref.finalize(self, thread.stop)
            return thread.submit(work)

    def run(self, work: Work[T]) -> T:
        return self.submit(work).result()

    def arun(self, work: Work[T]) -> Awaitable[T]:
        return asyncio.wrap_future(self.submit(work))

    def close(self) -> None:
        with self._lock:
            thread, self._thread = self._thread, None
            self._stop()
        if thread is not None:
            thread.join()


class Connected:
    """An adapter that owns a connection. Closing it is optional, and later use reconnects."""

    _board: SharedConnection

    def close(self) -> None:
        """Closes the connection. Calls that are under way raise `Unavailable`."""
        self._board.close()

    def __deepcopy__(self, memo: object) -> Self:
        """Frameworks copy whole crews and graphs. The state is on the board, so a copy is this."""
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await asyncio.to_thread(self.close)
