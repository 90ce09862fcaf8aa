"""Runs a plain handler in a thread, and tells whether that thread and its helpers all wait.

A thread inherits no context. So another thread counts as the handler's if it is in one of the
task's calls, or holds one of the task's objects and so could make one.
"""

import asyncio
import gc
import itertools
import sys
import threading
from collections.abc import Awaitable, Callable, Iterator, Set
from concurrent.futures import Future
from concurrent.futures.thread import _WorkItem
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from functools import partial
from types import FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

import anyio
from anyio.from_thread import BlockingPortal

from blackboard.client.agents.async_branches import AsyncTask, current_task
from blackboard.client.agents.suspension import Branches, Interrupted, current_branches
from blackboard.client.handles import Handle
from blackboard.client.sync_bridge import SyncHandle, in_thread, run_on_loop, to_sync

_MAX_SEARCHED_OBJECTS = 10_000
_NOT_SEARCHED = (type, ModuleType, FrameType, Handle, asyncio.AbstractEventLoop, BlockingPortal)
"""Through these, everything in the process can be reached."""


class _Call(NamedTuple):
    task: AsyncTask
    scope: anyio.CancelScope


class HandlerThreads:
    """The portal through which one task's sync objects reach the event loop."""

    def __init__(self, branches: Branches, portal: BlockingPortal) -> None:
        self._branches = branches
        self._portal = portal
        self._older_threads = set(threading.enumerate())
        self._root: threading.Thread | None = None
        self._has_ended = False
        self._calls: dict[threading.Thread, list[_Call]] = {}
        """A thread has several while it runs a step's function that makes a call of its own."""

    async def run(
        self, handler: Callable[[Any], Any], task: Handle, limiter: anyio.CapacityLimiter
    ) -> Any:
        def call() -> Any:
            self._root = threading.current_thread()
            return handler(to_sync(task, self))

        self._branches.threads, token = self, current_branches.set(None)
        try:
            return await in_thread(call, limiter)
        finally:
            current_branches.reset(token)
            self._has_ended = True
            for each in itertools.chain(*self._calls.values()):
                each.scope.shield = False

    def start_task_soon(self, call: Callable[[], Awaitable[Any]], /) -> Future[Any]:
        return self._portal.start_task_soon(partial(self._serve, call, threading.current_thread()))

    def wrap_async_context_manager(
        self, manager: AbstractAsyncContextManager[Any], /
    ) -> AbstractContextManager[Any]:
        return self._portal.wrap_async_context_manager(manager)

    async def _serve(self, call: Callable[[], Awaitable[Any]], thread: threading.Thread) -> Any:
        current_branches.set(self._branches)
        entry = _Call(current_task(), anyio.CancelScope(shield=not self._has_ended))
        calls = self._calls.setdefault(thread, [])
        calls.append(entry)
        try:
            with entry.scope:
                return await call()
            return None, Interrupted()
        finally:
            calls.remove(entry)
            if not calls:
                del self._calls[thread]

    def nested_calls(self) -> Set[AsyncTask]:
        """Returns the calls that are blocked until a later call of the same thread ends."""
        return {call.task for calls in self._calls.values() for call in calls[:-1]}

    def interrupt(self) -> bool:
        """Cancels the calls in flight. Returns whether the handler's own thread will notice."""
        stack = _stacks().get(self._root, []) if self._root else []
        is_in_call = bool(stack) and stack[0].f_code is run_on_loop.__code__
        for call in itertools.chain(*self._calls.values()):
            call.scope.cancel()
        return is_in_call or self._branches.is_fenced

    def all_wait(self) -> bool:
        """Whether each thread is in a call, or in `Future.result` for one of the others.

        The caller has checked that the calls all wait. A thread cannot be cancelled, and any other
        way to join it, such as `concurrent.futures.wait`, would take `Interrupted` for its end.
        """
        stacks = {
            thread: stack
            for thread, stack in _stacks().items()
            if thread is self._root or thread in self._calls or self._may_call(thread, stack)
        }
        items = {thread: _locals_of(_WorkItem.run, stack) for thread, stack in stacks.items()}
        if self._root not in stacks or not all(items[t] for t in stacks if t is not self._root):
            return False
        futures = [item["self"].future for item in items.values() if item.get("self")]
        joins = (_locals_of(Future.result, stacks[t]) for t in stacks if t not in self._calls)
        return all(join.get("self") in futures and join["timeout"] is None for join in joins)

    def _may_call(self, thread: threading.Thread, stack: list[FrameType]) -> bool:
        if thread is threading.current_thread() or _is_ours(thread, stack):
            return False
        if thread in self._older_threads and not _locals_of(_WorkItem.run, stack):
            return False
        held = [value for frame in stack for value in list(frame.f_locals.values())]
        handles = (each for each in _reachable(held) if issubclass(type(each), SyncHandle))
        return any(getattr(handle, "_portal", None) is self for handle in handles)


def _is_ours(thread: threading.Thread, stack: list[FrameType]) -> bool:
    """Whether it runs another handler or a connection, or only waits for `in_thread`."""
    return thread.name.startswith("blackboard-") or any(
        frame.f_code.co_qualname.startswith("in_thread.<locals>") for frame in stack
    )


def _stacks() -> dict[threading.Thread, list[FrameType]]:
    """Returns each thread's frames, innermost first."""
    threads = {thread.ident: thread for thread in threading.enumerate()}
    stacks: dict[threading.Thread, list[FrameType]] = {}
    for ident, innermost in sys._current_frames().items():
        stack = [innermost]
        while (outer := stack[-1].f_back) is not None:
            stack.append(outer)
        if ident in threads:
            stacks[threads[ident]] = stack
    return stacks


def _locals_of(function: Callable[..., Any], stack: list[FrameType]) -> dict[str, Any]:
    code = function.__code__
    return next((dict(frame.f_locals) for frame in stack if frame.f_code is code), {})


def _reachable(objects: list[Any]) -> Iterator[Any]:
    """Yields the objects and what they refer to, nearest first. Globals are left out."""
    seen = set(map(id, objects))
    for each in objects:
        yield each
        kind = type(each)
        if kind is FunctionType:
            referents = [each.__closure__, each.__defaults__, each.__kwdefaults__]
        elif issubclass(kind, (*_NOT_SEARCHED, SyncHandle)) or len(objects) > _MAX_SEARCHED_OBJECTS:
            continue
        else:
            referents = gc.get_referents(each)
        new = {id(referent): referent for referent in referents if id(referent) not in seen}
        seen.update(new)
        objects.extend(new.values())
