"""Finds a handler's asyncio or trio tasks, and tells which of them only wait for each other.

Neither library has a public way to ask what a task awaits, so this reads some private attributes.
Whatever it does not recognise counts as work, which keeps the handler running.
"""

import asyncio
import gc
import inspect
import sys
from collections.abc import Iterator, Set
from contextvars import Context
from types import FrameType
from typing import Any

import anyio.abc

AsyncTask = Any
"""An `asyncio.Task` or a `trio.lowlevel.Task`."""


def current_task() -> AsyncTask:
    try:
        if (task := asyncio.current_task()) is not None:
            return task
    except RuntimeError:
        pass
    return sys.modules["trio"].lowlevel.current_task()


def live_tasks() -> Iterator[tuple[AsyncTask, Context]]:
    """Yields each task of this event loop, with its context."""
    if isinstance(current_task(), asyncio.Task):
        yield from ((task, _context_of(task)) for task in asyncio.all_tasks())
        return
    found = [sys.modules["trio"].lowlevel.current_root_task()]
    for task in found:
        found.extend(child for nursery in task.child_nurseries for child in nursery.child_tasks)
        yield task, task.context


def timer_contexts() -> list[Context] | None:
    """Returns the context of each pending asyncio timer, or None if the loop does not show them.

    Trio has only the deadlines of cancel scopes, which a task can read for itself.
    """
    if not isinstance(current_task(), asyncio.Task):
        return []
    loop: Any = asyncio.get_running_loop()
    if isinstance(loop, asyncio.BaseEventLoop):
        timers = vars(loop)["_scheduled"]
    elif any(kind.__module__.startswith("uvloop") for kind in type(loop).__mro__):
        sets = (each for each in gc.get_referents(loop) if isinstance(each, set))
        timers = [item for each in sets for item in each if type(item).__name__ == "TimerHandle"]
    else:
        return None
    return [_context_of(timer) for timer in timers if not timer.cancelled()]


def _context_of(task_or_timer: Any) -> Context:
    if hasattr(task_or_timer, "get_context"):  # Python 3.12
        context: Context = task_or_timer.get_context()
        return context
    found = getattr(task_or_timer, "_context", None)
    candidates = gc.get_referents(task_or_timer) if found is None else [found]
    return next((each for each in candidates if isinstance(each, Context)), Context())


def awaits_only(task: AsyncTask, tasks: Set[AsyncTask]) -> bool:
    """Whether `task` is blocked until some of `tasks` end, and nothing else can wake it."""
    if not isinstance(task, asyncio.Task):
        frames = list(_frames(task.coro))
        is_joining = any(frame.f_code.co_name == "_nested_child_finished" for frame in frames)
        children = task.child_nurseries[-1].child_tasks if task.child_nurseries else set()
        return is_joining and bool(children) and children <= tasks
    awaited = getattr(task, "_fut_waiter", None)
    if awaited is None or awaited.done():
        return False
    return all(_depends_only_on(future, tasks) for future in _joined(task) or [awaited])


def _joined(task: "asyncio.Task[Any]") -> list["asyncio.Future[Any]"]:
    """Returns the futures of the `asyncio.wait` or the task group in which the task is blocked."""
    frame = [None, *_frames(task.get_coro())][-1]
    if frame is None:
        return []
    if frame.f_globals is vars(asyncio.tasks) and frame.f_code.co_name == "_wait":
        return list(frame.f_locals.get("fs", ()))
    if frame.f_code.co_name in ("__aexit__", "_aexit"):
        group = frame.f_locals.get("self")
        if isinstance(group, asyncio.TaskGroup | anyio.abc.TaskGroup):
            return list(getattr(group, "_tasks", ()))
    return []


def _depends_only_on(future: "asyncio.Future[Any]", tasks: Set[AsyncTask]) -> bool:
    if future.done() or future in tasks:
        return True
    gathered = getattr(future, "_children", ())
    return bool(gathered) and all(_depends_only_on(child, tasks) for child in gathered)


def _frames(awaitable: Any) -> Iterator[FrameType]:
    """Yields the frames of a blocked coroutine and of all that it awaits, outermost first."""
    while awaitable is not None:
        if inspect.iscoroutine(awaitable):
            frame, awaitable = awaitable.cr_frame, awaitable.cr_await
        elif inspect.isasyncgen(awaitable):
            frame, awaitable = awaitable.ag_frame, awaitable.ag_await
        elif inspect.isgenerator(awaitable):
            frame, awaitable = awaitable.gi_frame, awaitable.gi_yieldfrom
        else:
            # What `anext` and `__await__` return does not expose the object that it drives.
            driven = filter(_has_frame, gc.get_referents(awaitable))
            frame, awaitable = None, next(driven, None)
        if frame is not None:
            yield frame


def _has_frame(thing: object) -> bool:
    return inspect.iscoroutine(thing) or inspect.isasyncgen(thing)
