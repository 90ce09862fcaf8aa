"""The sync face of any handle: the same calls, made on an event loop in another thread."""

import inspect
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, AbstractContextManager, ExitStack
from contextvars import ContextVar, copy_context
from functools import partial, wraps
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

import anyio
import anyio.lowlevel
import anyio.to_thread
from anyio.from_thread import BlockingPortal, start_blocking_portal

from blackboard.client.handles import Handle
from blackboard.model.errors import Unavailable

T = TypeVar("T")

_Errand = Callable[[], None]
_caller: ContextVar[SimpleQueue[_Errand | None] | None] = ContextVar("caller", default=None)


async def call_user(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Runs a user's function, sync or async, without blocking the loop.

    Under the sync face a plain function runs on the thread that made the call, so that it can
    use what belongs to that thread. Otherwise it runs on a worker thread.
    """
    bound = partial(function, *args, **kwargs)
    if inspect.iscoroutinefunction(function):
        return await bound()
    if (caller := _caller.get()) is None:
        result = await in_thread(bound)
    else:
        result = await _on_calling_thread(bound, caller)
    return await result if inspect.isawaitable(result) else result


async def in_thread(
    function: Callable[[], Any], limiter: anyio.CapacityLimiter | None = None
) -> Any:
    """Runs a plain function. If it is given up, it does not keep the process from ending.

    Python waits at exit for anyio's threads, so one of those only waits for a daemon thread.
    """
    outcome: Future[Any] = Future()
    over = threading.Event()

    def work() -> None:
        _settle(outcome, function)
        over.set()

    def oversee() -> None:
        threading.Thread(target=copy_context().run, args=(work,), daemon=True).start()
        over.wait()

    try:
        await anyio.to_thread.run_sync(oversee, abandon_on_cancel=True, limiter=limiter)
    finally:
        over.set()
    return outcome.result()


def _settle(outcome: Future[Any], function: Callable[[], Any]) -> None:
    try:
        outcome.set_result(function())
    except BaseException as error:
        outcome.set_exception(error)


async def _on_calling_thread(
    function: Callable[[], Any], errands: SimpleQueue[_Errand | None]
) -> Any:
    outcome: Future[Any] = Future()
    done = anyio.Event()
    # Every way that anyio has into a loop waits for its answer, which costs a switch of threads.
    loop: Any = anyio.lowlevel.current_token().native_token
    call_soon = getattr(loop, "call_soon_threadsafe", None) or loop.run_sync_soon

    def errand() -> None:
        _settle(outcome, function)
        call_soon(done.set)

    errands.put(errand)
    await done.wait()
    return outcome.result()


def _wait_for(portal: BlockingPortal, function: Callable[[], Any]) -> Any:
    errands: SimpleQueue[_Errand | None] = SimpleQueue()

    async def attempt() -> tuple[Any, BaseException | None]:
        _caller.set(errands)
        try:
            result = function()
            return await result if inspect.isawaitable(result) else result, None
        except anyio.get_cancelled_exc_class():
            raise
        except BaseException as error:
            # Raised here, anything but an Exception would stop the portal's loop.
            return None, error

    try:
        future = portal.start_task_soon(attempt)
    except RuntimeError:
        raise Unavailable(
            "The connection is closed, or this sync call was made from its own event loop. "
            "Use the board inside its `connect` block, from a plain function."
        ) from None
    future.add_done_callback(lambda _: errands.put(None))
    try:
        while (errand := errands.get()) is not None:
            errand()
    finally:
        future.cancel()
    result, error = future.result()
    if error is not None:
        raise error
    return result


def blocking(value: Any, portal: BlockingPortal) -> Any:
    """The sync face of a handle, an async iterator or an async context manager; else the value."""
    if isinstance(value, Handle | AsyncIterator | AbstractAsyncContextManager):
        return Blocking(value, portal)
    return value


def _unwrapped(value: Any) -> Any:
    return value._target if isinstance(value, Blocking) else value


class Blocking:
    """Has the attributes of the object it wraps. It can be used from any thread."""

    def __init__(self, target: Any, portal: BlockingPortal) -> None:
        self._target = target
        self._portal = portal
        self._entered: list[AbstractContextManager[Any]] = []

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if isinstance(getattr(type(self._target), name, None), property):
            return self._run(partial(getattr, self._target, name))
        attribute = getattr(self._target, name)
        if not inspect.ismethod(attribute):
            return blocking(attribute, self._portal)

        @wraps(attribute)
        def call(*args: Any, **kwargs: Any) -> Any:
            return self._run(partial(attribute, *map(_unwrapped, args), **kwargs))

        return call

    def _run(self, function: Callable[[], Any]) -> Any:
        return blocking(_wait_for(self._portal, function), self._portal)

    def __iter__(self) -> "Blocking":
        return self

    def __next__(self) -> Any:
        # What a listing or a subscription has already fetched needs no trip to the loop.
        if ready := getattr(self._target, "_ready", None):
            return blocking(ready.popleft(), self._portal)
        try:
            return self._run(partial(anext, self._target))
        except StopAsyncIteration:
            raise StopIteration from None

    def __enter__(self) -> Any:
        manager = self._portal.wrap_async_context_manager(self._target)
        entered = manager.__enter__()
        self._entered.append(manager)
        return blocking(entered, self._portal)

    def __exit__(self, *exception: Any) -> bool | None:
        return self._entered.pop().__exit__(*exception)

    def __dir__(self) -> list[str]:
        return [name for name in dir(self._target) if not name.startswith("_")]

    def __repr__(self) -> str:
        return f"<sync {self._target!r}>"


class EitherWith(Generic[T]):
    """An async context manager that a plain `with` can enter too, and then gets the sync face."""

    def __init__(self, opening: AbstractAsyncContextManager[T]) -> None:
        self._opening = opening
        self._stack = ExitStack()

    async def __aenter__(self) -> T:
        return await self._opening.__aenter__()

    async def __aexit__(self, *exception: Any) -> bool | None:
        return await self._opening.__aexit__(*exception)

    def __enter__(self) -> Any:
        with ExitStack() as stack:
            portal = stack.enter_context(start_blocking_portal())
            entered = stack.enter_context(blocking(self._opening, portal))
            self._stack = stack.pop_all()
        return entered

    def __exit__(self, *exception: Any) -> bool | None:
        return self._stack.__exit__(*exception)
