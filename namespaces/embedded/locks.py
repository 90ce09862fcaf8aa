"""File locks. The kernel frees one when its last holder dies, so none is ever stale."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

from blackboard.model.errors import SetupError


def open_lock(path: Path) -> BinaryIO:
    """The lock's file, not yet locked. Closing it frees the lock, unless a child inherited it."""
    return os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b", buffering=0)


def acquire(lock: BinaryIO, *, wait: bool = False) -> bool:
    if sys.platform == "win32":
        raise SetupError(
            "Redis does not run on Windows itself. Run Blackboard in WSL, "
            "or give it a Redis that runs elsewhere: blackboard serve --redis URL"
        )
    import fcntl

    try:
        fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    return True
