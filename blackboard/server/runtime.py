"""How a process of the daemon sets up Python."""

import gc
from collections.abc import Awaitable, Callable
from typing import Any

import anyio


def run(main: Callable[..., Awaitable[None]], *arguments: Any) -> None:
    anyio.run(main, *arguments, backend_options={"use_uvloop": True})


def collect_garbage_seldom() -> None:
    """Loaded code never becomes garbage, and cached topics rarely do.

    Scanning them for cycles at the default rate takes a large share of the controller's time.
    """
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
