"""Turns Ctrl-C and SIGTERM into an orderly stop, for long-running commands."""

import os
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from blackboard.cli import output
from blackboard.client.signals import stop_signals


class ReceivedSignal:
    signal: int | None = None
    """The signal that stopped the block, if one did."""


@asynccontextmanager
async def cancel_on_signal() -> AsyncIterator[ReceivedSignal]:
    """Cancels the block on the first signal, so that it cleans up. A second Ctrl-C exits."""
    received = ReceivedSignal()
    block = anyio.CancelScope()

    async def listen(signals: AsyncIterator[signal.Signals]) -> None:
        async for number in signals:
            if received.signal is None:
                received.signal = number
                block.cancel()
            elif number == signal.SIGINT:
                output.notice("Stopped at once.")
                os._exit(128 + number)

    with stop_signals() as signals:
        async with anyio.create_task_group() as listening:
            listening.start_soon(listen, signals)
            with block:
                yield received
            listening.cancel_scope.cancel()
