"""A connection for frameworks that build their storage with a plain constructor.

Such an object is called from any thread and any event loop, and is seldom closed. So its
connection runs in a blocking portal, opens on first use, and closes when its owner is collected.
"""

import asyncio
import os
import sys
import threading
import weakref
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, ExitStack
from functools import partial
from queue import SimpleQueue
from typing import Self, TypeVar

from anyio.from_thread import start_blocking_portal

from blackboard import Board, connect

T = TypeVar("T")
BoardCall = Callable[[Board], Awaitable[T]]


class _PortalOwner(threading.Thread):
    """Holds a portal and its connection open until `stop`.

    Leaving a portal waits for its thread, so a finalizer cannot do it: a finalizer may run on
    that very thread, or in a forked child, where the thread does not exist.
    """

    def __init__(self, connection: AbstractAsyncContextManager[Board]) -> None:
        super().__init__(name="blackboard-connection", daemon=True)
        self._pid = os.getpid()
        self._connection = connection
        self._start_soon: Future[Callable[..., object]] = Future()
        self._board: Future[Board] = Future()
        self._stop_requests: SimpleQueue[None] = SimpleQueue()
        self.stop = partial(self._stop_requests.put, None)
        self.start()

    def run(self) -> None:
        options = {"use_uvloop": sys.platform != "win32"}
        with ExitStack() as stack:
            try:
                portal = stack.enter_context(start_blocking_portal("asyncio", options))
                tasks = stack.enter_context(portal.wrap_async_context_manager(asyncio.TaskGroup()))
                loop = portal.call(asyncio.get_running_loop)
                # `portal.start_task_soon` would block an async caller's loop for a thread switch.
                create_task: Callable[..., object] = tasks.create_task
                self._start_soon.set_result(partial(loop.call_soon_threadsafe, create_task))
                connection = portal.wrap_async_context_manager(self._connection)
                self._board.set_result(stack.enter_context(connection))
            except Exception as error:
                self._board.set_exception(error)
                if not self._start_soon.done():
                    self._start_soon.set_exception(error)
            # It waits after a failure too, since a caller may be about to submit.
            self._stop_requests.get()

    @property
    def is_usable(self) -> bool:
        return self._pid == os.getpid() and not (self._board.done() and self._board.exception())

    def submit(self, call: BoardCall[T]) -> Future[T]:
        result: Future[T] = Future()
        # A call may make several writes, so it finishes even if its caller is cancelled.
        result.set_running_or_notify_cancel()
        self._start_soon.result()(self._call(call, result))
        return result

    async def _call(self, call: BoardCall[T], result: Future[T]) -> None:
        try:
            if not self._board.done():
                await asyncio.wrap_future(self._board)
            result.set_result(await call(self._board.result()))
        except BaseException as error:
            result.set_exception(error)


class SharedConnection:
    """Runs `call(board)` for sync and async callers."""

    def __init__(self, board: str, name: str | None, url: str | None, token: str | None) -> None:
        self._connect = partial(connect, board, name=name, url=url, token=token)
        self._lock = threading.Lock()
        self._owner: _PortalOwner | None = None
        self._stop: Callable[[], object] = lambda: None

    def submit(self, call: BoardCall[T]) -> Future[T]:
        with self._lock:
            # A failed connect is tried again, and a forked child needs a portal of its own.
            if self._owner is None or not self._owner.is_usable:
                self._stop()
                self._owner = _PortalOwner(self._connect())
                self._stop = weakref.finalize(self, self._owner.stop)
            return self._owner.submit(call)

    def run(self, call: BoardCall[T]) -> T:
        return self.submit(call).result()

    def arun(self, call: BoardCall[T]) -> Awaitable[T]:
        return asyncio.wrap_future(self.submit(call))

    def close(self) -> None:
        with self._lock:
            owner, self._owner = self._owner, None
            self._stop()
        if owner is not None:
            owner.join()


class ConnectedAdapter:
    """An adapter that owns a connection. Closing it is optional, and later use reconnects."""

    _connection: SharedConnection

    def close(self) -> None:
        """Closes the connection. Calls in flight raise `Unavailable`."""
        self._connection.close()

    def __deepcopy__(self, memo: object) -> Self:
        """Frameworks copy whole crews and graphs. The state is on the board, so copies share it."""
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await asyncio.to_thread(self.close)
