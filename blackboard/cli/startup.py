"""Shortens the start of a command."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Keeps the garbage collector away from the code that the block loads, now and at exit.

    Loaded code never becomes garbage, and scanning it takes a third of a short command's time.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
