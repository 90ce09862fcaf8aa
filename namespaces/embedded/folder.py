"""The data folder: private, locked by one daemon, and labelled with the Redis that wrote it."""

import json
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from blackboard.model.errors import SetupError
from namespaces.embedded.locks import acquire, open_lock
from namespaces.embedded.program import Program

SOCKET_NAME = "redis.sock"
_MAX_SOCKET_PATH = 100
_BLOCK_SIZE = 1 << 16


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Creates the folder, makes it private, and locks it against other daemons."""
    with ExitStack() as stack:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if folder.stat().st_mode & stat.S_ISVTX:
                raise SetupError(
                    f"{folder} is shared by all users, so it cannot be the data folder. "
                    f"Choose a folder of its own, such as --data {folder / 'blackboard'}"
                )
            folder.chmod(0o700)
            lock = stack.enter_context(open_lock(folder / "daemon.lock"))
        except OSError as error:
            raise SetupError(
                f"{folder} cannot be the data folder: {error.strerror}. "
                "Choose a folder that you own with --data."
            ) from error
        if not acquire(lock):
            holder = lock.read(20).decode(errors="replace").strip()
            raise SetupError(
                f"Another Blackboard server{f' (process {holder})' if holder else ''} is using "
                f"the data folder {folder}. Stop it, or choose another folder with --data."
            )
        lock.truncate(0)
        lock.write(b"%d\n" % os.getpid())
        yield


@contextmanager
def socket_path(folder: Path) -> Iterator[Path]:
    """Yields a short, URL-safe path to the folder's socket.

    The socket itself is always in the folder, where the next daemon can find it. If that path
    does not fit a socket address or a URL, this one uses a symlink in a private temporary folder.
    """
    if _is_usable(folder / SOCKET_NAME):
        yield folder / SOCKET_NAME
        return
    fits = _is_usable(Path(tempfile.gettempdir(), "blackboard-12345678", SOCKET_NAME))
    with tempfile.TemporaryDirectory(prefix="blackboard-", dir=None if fits else "/tmp") as short:
        (Path(short) / "data").symlink_to(folder)
        yield Path(short, "data", SOCKET_NAME)


def _is_usable(path: Path) -> bool:
    encoded = os.fsencode(path)
    return len(encoded) + len("/data") <= _MAX_SOCKET_PATH and quote(encoded) == str(path)


def check_compatible(folder: Path, program: Program) -> None:
    try:
        record = json.loads((folder / "redis.json").read_bytes())
        writer = Program(Path(record["path"]), record["name"], tuple(map(int, record["version"])))
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return  # Without a record, Redis itself rejects files that it cannot read.
    if not program.can_open_files_of(writer):
        raise SetupError(
            f"The data folder {folder} was written by {writer}, and {program} ({program.path}) "
            f"cannot open it. Set BLACKBOARD_REDIS_SERVER to {writer} or later; "
            f"it was at {writer.path}."
        )


def record_writer(folder: Path, program: Program) -> None:
    record = {"name": program.name, "version": program.version, "path": str(program.path)}
    replace_text(folder / "redis.json", json.dumps(record) + "\n")


def replace_text(path: Path, text: str) -> None:
    """Writes a file atomically."""
    temporary = path.with_name(path.name + ".new")
    temporary.write_text(text)
    temporary.replace(path)


def remove_abandoned_rewrites(folder: Path) -> None:
    """A rewrite that was killed leaves a copy of the data, which no later erasure would reach."""
    for leftover in folder.glob("temp-rewriteaof-*.aof"):
        leftover.unlink(missing_ok=True)


def trim_unwritten_tail(folder: Path) -> None:
    """Truncates the zeros that a power failure can leave after the last write.

    Redis drops a truncated command, but treats zeros as corruption. A complete command ends in a
    line break, so nothing that was acknowledged is lost.
    """
    files = (folder / "appendonlydir").glob("appendonly.aof.*.incr.aof")
    newest = max(files, key=lambda file: int(file.name.split(".")[2]), default=None)
    if newest is None:
        return
    with newest.open("r+b") as file:
        size = end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(0, end - _BLOCK_SIZE))
            end = start + len(file.read(end - start).rstrip(b"\0"))
            if end > start:
                break
        if end < size:
            file.truncate(end)


def touch_socket_link(socket: Path) -> None:
    """Keeps the system from deleting the symlink as an old temporary file."""
    with suppress(OSError):
        os.utime(socket.parent, follow_symlinks=False)
