"""Bridges sync and async code: sync calls into an event loop, and user functions out of it."""

import atexit
import importlib
import inspect
import os
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    ExitStack,
    contextmanager,
)
from contextvars import ContextVar, copy_context
from functools import cache, partial, wraps
from queue import SimpleQueue
from types import FunctionType
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

import anyio
import anyio.to_thread
from anyio.from_thread import start_blocking_portal

from blackboard.client.connection import fork_error
from blackboard.client.handles import Handle
from blackboard.client.signals import threadsafe_call_soon
from blackboard.model.errors import InvalidInput, Unavailable

T = TypeVar("T")

_Job = Callable[[], None]
_calling_thread_jobs: ContextVar[SimpleQueue[_Job | None] | None] = ContextVar("jobs", default=None)


class Portal(Protocol):
    """What the sync objects use of anyio's `BlockingPortal`."""

    def start_task_soon(self, call: Callable[[], Awaitable[Any]], /) -> Future[Any]: ...

    def wrap_async_context_manager(
        self, manager: AbstractAsyncContextManager[Any], /
    ) -> AbstractContextManager[Any]: ...


_PLAIN_TYPES = frozenset([type(None), bool, int, float, str, list, dict])
_YIELDS = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR


def require_function(field: str, function: Any) -> None:
    """Raises `InvalidInput` unless calling `function` would run its body."""
    if type(function) is FunctionType and not function.__code__.co_flags & _YIELDS:
        return
    if not callable(function):
        raise InvalidInput(
            f"{field} must be a function, and is a {type(function).__name__}. "
            "Pass the function itself, without calling it.",
            field=field,
        )
    for each in (function, type(function).__call__):
        if inspect.isgeneratorfunction(each) or inspect.isasyncgenfunction(each):
            raise _generator_error(getattr(function, "__name__", field), field=field)


def require_ran(result: T) -> T:
    """Returns a function's result. Raises `InvalidInput` if the call only made a generator."""
    if inspect.isasyncgen(result) or (
        inspect.isgenerator(result) and result.__name__ != "<genexpr>"
    ):
        raise _generator_error(result.__name__)
    return result


def _generator_error(name: str, **details: Any) -> InvalidInput:
    return InvalidInput(
        f"{name} contains `yield`, so calling it runs none of its code. Use `return` instead.",
        **details,
    )


def is_async(function: Any) -> bool:
    if type(function) is FunctionType and not function.__dict__:  # It may be marked as one.
        return bool(function.__code__.co_flags & inspect.CO_COROUTINE)
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(
        type(function).__call__
    )


async def call_user(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Runs a user's function, sync or async, without blocking the loop.

    Under the sync API, a sync function runs on the thread that made the call, so that it can use
    that thread's resources. Otherwise it runs on a worker thread. An async function gets the async
    form of any sync object among its arguments.
    """
    if is_async(function):
        named = {name: _to_async(value) for name, value in kwargs.items()}
        result = await function(*map(_to_async, args), **named)
    elif (jobs := _calling_thread_jobs.get()) is None:
        result = await in_thread(partial(function, *args, **kwargs))
    else:
        result = await _on_calling_thread(partial(function, *args, **kwargs), jobs)
    if type(result) in _PLAIN_TYPES:
        return result
    while inspect.isawaitable(result):
        result = await result
    return require_ran(result)


def _to_async(value: Any) -> Any:
    return value._target if isinstance(value, SyncHandle) else value


async def in_thread(
    function: Callable[[], Any], limiter: anyio.CapacityLimiter | None = None
) -> Any:
    """Runs a sync function in a thread that, if abandoned, does not keep the process alive.

    Python joins anyio's threads at exit, so anyio's thread only waits for a daemon thread.
    """
    outcome = _Outcome()
    finished = threading.Event()

    def work() -> None:
        outcome.capture(function)
        finished.set()

    def start_and_wait() -> None:
        run = partial(copy_context().run, work)
        threading.Thread(target=run, name="blackboard-function", daemon=True).start()
        finished.wait()

    try:
        await anyio.to_thread.run_sync(start_and_wait, abandon_on_cancel=True, limiter=limiter)
    finally:
        finished.set()
    return outcome.result()


class _Outcome:
    """A call's result or exception. A `Future` takes an exception that is false for a success."""

    _value: Any = None
    _error: BaseException | None = None

    def capture(self, function: Callable[[], Any]) -> None:
        try:
            self._value = function()
        except BaseException as error:
            self._error = error

    def result(self) -> Any:
        if self._error is not None:
            raise self._error
        return self._value


async def _on_calling_thread(function: Callable[[], Any], jobs: SimpleQueue[_Job | None]) -> Any:
    outcome = _Outcome()
    done = anyio.Event()
    # anyio's calls into a loop all wait for the result, which costs a thread switch.
    call_soon = threadsafe_call_soon()

    def job() -> None:
        outcome.capture(function)
        call_soon(done.set)

    jobs.put(job)
    await done.wait()
    return outcome.result()


def run_on_loop(portal: Portal, function: Callable[[], Any]) -> Any:
    """Calls `function` on the portal's loop, and meanwhile runs the jobs that it sends back."""
    jobs: SimpleQueue[_Job | None] = SimpleQueue()

    async def attempt() -> tuple[Any, BaseException | None]:
        _calling_thread_jobs.set(jobs)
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
    future.add_done_callback(lambda _: jobs.put(None))
    try:
        while (job := jobs.get()) is not None:
            job()
    finally:
        future.cancel()
    result, error = future.result()
    if error is not None:
        raise error
    return result


def to_sync(value: Any, portal: Portal) -> Any:
    """Wraps a handle, an async iterator or an async context manager. Returns others as is."""
    if isinstance(value, Handle | AsyncIterator | AbstractAsyncContextManager):
        return _sync_classes().get(type(value), SyncProxy)(value, portal)
    return value


@cache
def _sync_classes() -> dict[type, type["SyncHandle"]]:
    # Imported here, since that module imports this one, and async programs do not need it.
    sync = importlib.import_module("blackboard.sync")
    exported = (getattr(sync, name) for name in sync.__all__)
    return {each._wraps: each for each in exported if hasattr(each, "_wraps")}


class _ProcessExitStack(ExitStack):
    """Does not unwind in a forked child, which would wait for threads that only the parent has."""

    def __init__(self) -> None:
        super().__init__()
        self._pid = os.getpid()

    def __exit__(self, *exception: Any) -> bool | None:
        if self._pid == os.getpid():
            return super().__exit__(*exception)
        # Nor may the collector unwind it, and only a running thread's references outlast that.
        threading.Thread(target=self._hold, name="blackboard-inherited", daemon=True).start()
        return False

    def _hold(self) -> None:
        threading.Event().wait()


@contextmanager
def enter_sync(
    manager: AbstractAsyncContextManager[Any], *, use_uvloop: bool = sys.platform != "win32"
) -> Iterator[Any]:
    """Enters an async context manager on a new event loop in another thread."""
    with _ProcessExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal("asyncio", {"use_uvloop": use_uvloop}))
        yield stack.enter_context(SyncProxy(manager, portal))


_RECONNECTING: dict[int, threading.Lock] = {}
"""By process, since a child may inherit a lock while it is held."""


def documented_by(original: object) -> Callable[[T], T]:
    """Gives a generated function or class, which has only a summary, the original's docstring."""

    def decorate(generated: T) -> T:
        generated.__doc__ = original.__doc__
        return generated

    return decorate


class SyncHandle:
    """Runs an async object's calls on its event loop. The base of `blackboard.sync`'s classes."""

    _wraps: ClassVar[type]
    _attributes: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, wraps: type | None = None) -> None:
        if wraps is not None:
            cls._wraps, cls._attributes = wraps, tuple(inspect.get_annotations(cls))
            documented_by(wraps)(cls)
            for name, member in vars(cls).items():
                if not name.startswith("_"):
                    documented_by(getattr(wraps, name))(member)

    def __init__(self, target: Any, portal: Portal) -> None:
        self._entered: list[AbstractContextManager[Any]] = []
        self._bind(target, portal)

    def _bind(self, target: Any, portal: Portal) -> None:
        self._wrapped = target
        self._portal = portal
        for name in self._attributes:
            setattr(self, name, to_sync(getattr(target, name), portal))
        self._pid = os.getpid()

    @property
    def _target(self) -> Any:
        """The async object. In a forked child, a board connects again, and all else is refused."""
        if self._pid != (pid := os.getpid()):
            with _RECONNECTING.setdefault(pid, threading.Lock()):
                if self._pid != pid:
                    self._reconnect()
        return self._wrapped

    def _reconnect(self) -> None:
        if not hasattr(type(self._wrapped), "_connect_again"):
            raise fork_error()
        stack = ExitStack()
        again = stack.enter_context(enter_sync(self._wrapped._connect_again(), use_uvloop=False))
        atexit.register(stack.close)
        self._bind(again._wrapped, again._portal)

    def _run(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        result = run_on_loop(self._portal, partial(function, *args, **kwargs))
        return to_sync(result, self._portal)

    def _next(self) -> Any:
        # What a listing or a subscription has already fetched needs no trip to the loop.
        if ready := getattr(self._target, "_ready", None):
            return to_sync(ready.popleft(), self._portal)
        try:
            return self._run(anext, self._target)
        except StopAsyncIteration:
            raise StopIteration from None

    def _enter(self) -> Any:
        manager = self._portal.wrap_async_context_manager(self._target)
        entered = manager.__enter__()
        self._entered.append(manager)
        return to_sync(entered, self._portal)

    def _exit(self, *exception: Any) -> bool | None:
        # What a forked child has inherited, the parent still holds.
        return self._pid == os.getpid() and self._entered.pop().__exit__(*exception)

    def __repr__(self) -> str:
        return f"<sync {self._wrapped!r}>"


class SyncProxy(SyncHandle):
    """Wraps what has no generated class: listings, context managers, and the test sandbox."""

    __next__ = SyncHandle._next
    __enter__ = SyncHandle._enter
    __exit__ = SyncHandle._exit

    def __iter__(self) -> Self:
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        attribute = getattr(self._target, name)
        if inspect.ismethod(attribute):
            return wraps(attribute)(partial(self._run, attribute))
        return to_sync(attribute, self._portal)

    def __dir__(self) -> list[str]:
        return [name for name in dir(self._target) if not name.startswith("_")]


class DualContextManager(Generic[T]):
    """An async context manager that also works in a plain `with`, and then yields sync objects."""

    def __init__(self, opening: AbstractAsyncContextManager[T]) -> None:
        self._opening = opening
        self._stack = ExitStack()

    async def __aenter__(self) -> T:
        return await self._opening.__aenter__()

    async def __aexit__(self, *exception: Any) -> bool | None:
        return await self._opening.__aexit__(*exception)

    def __enter__(self) -> Any:
        return self._stack.enter_context(enter_sync(self._opening, use_uvloop=False))

    def __exit__(self, *exception: Any) -> bool | None:
        return self._stack.__exit__(*exception)
