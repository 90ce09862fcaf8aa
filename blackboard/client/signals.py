"""Receives SIGINT and SIGTERM on any event loop. Windows' loops have no signal handlers."""

import math
import signal
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import anyio
import anyio.lowlevel


def threadsafe_call_soon() -> Callable[..., object]:
    """Schedules a call on the current loop, from a thread or a signal handler, without waiting."""
    loop: Any = anyio.lowlevel.current_token().native_token
    call_soon: Callable[..., object] = (
        getattr(loop, "call_soon_threadsafe", None) or loop.run_sync_soon
    )
    return call_soon


@contextmanager
def stop_signals() -> Iterator[AsyncIterator[signal.Signals]]:
    """Yields the signals as they come. Only the main thread may call it."""
    call_soon = threadsafe_call_soon()
    sender, receiver = anyio.create_memory_object_stream[signal.Signals](math.inf)

    def deliver(number: int) -> None:
        with suppress(anyio.ClosedResourceError):
            sender.send_nowait(signal.Signals(number))

    with sender, receiver, ExitStack() as handlers:
        for number in (signal.SIGINT, signal.SIGTERM):
            before = signal.signal(number, lambda received, _: call_soon(deliver, received))
            handlers.callback(signal.signal, number, signal.SIG_DFL if before is None else before)
        yield receiver
