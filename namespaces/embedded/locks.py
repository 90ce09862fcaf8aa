"""File locks. The kernel releases one when its last holder dies, so none is ever stale."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

from blackboard.model.errors import SetupError


def open_lock(path: Path) -> BinaryIO:
    """Opens the file without locking it. Closing releases the lock, unless a child inherited it."""
    return os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b", buffering=0)


def acquire(lock: BinaryIO, *, wait: bool = False) -> bool:
    if sys.platform == "win32":
        raise SetupError("The Blackboard server does not run on Windows. Run it in WSL.")
    import fcntl

    try:
        fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    return True
