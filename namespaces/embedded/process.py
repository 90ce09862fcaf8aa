"""Starts and stops one Redis process, and cleans up after the previous one."""

import os
import re
import signal
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import redis

from blackboard.model.errors import SetupError
from namespaces.embedded import folder as data_folder
from namespaces.embedded.locks import acquire, open_lock
from namespaces.embedded.program import Program

SHUTDOWN_TIMEOUT = 30

# Paths are relative to the data folder, so that no name needs quoting or is too long.
SETTINGS = {
    "port": "0",
    "unixsocket": data_folder.SOCKET_NAME,
    "unixsocketperm": "600",
    "appendonly": "yes",
    "appendfsync": "always",
    "aof-load-truncated": "yes",
    "maxmemory-policy": "noeviction",
    "save": "",
    # A snapshot copies a stream's deleted entries along with the rest; commands hold live data
    # only. Without compression, a search of the files can show that erased text is gone.
    "aof-use-rdb-preamble": "no",
    "rdbcompression": "no",
    # A crash report would copy users' data into the log.
    "crash-log-enabled": "no",
    "loglevel": "warning",
}


def connect(socket: Path, timeout: float = 30) -> redis.Redis:
    return redis.Redis.from_url(f"unix://{socket}", socket_timeout=timeout)


def start(
    program: Program, folder: Path, socket: Path, stopping: threading.Event
) -> subprocess.Popen[bytes]:
    """Starts Redis and returns once it answers, or once `stopping` is set."""
    with open_lock(folder / "redis.lock") as lock:
        _stop_orphan(folder, socket, lock)
        data_folder.remove_abandoned_rewrites(folder)
        data_folder.trim_unwritten_tail(folder)
        log = folder / "redis.log"
        if log.exists():
            log.replace(folder / "redis.log.1")
        settings = [word for name, value in SETTINGS.items() for word in (f"--{name}", value)]
        with log.open("wb") as output:
            process = subprocess.Popen(
                [str(program.path), *settings],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | {"LC_ALL": "C"},  # Redis exits on a locale that is not installed.
                umask=0o077,
                # Redis holds this lock for as long as it lives, so two never share the files.
                pass_fds=[lock.fileno()],
                # Ctrl-C must reach the daemon alone, which still needs Redis in order to stop.
                start_new_session=True,
            )
    try:
        data_folder.replace_text(folder / "redis.pid", f"{process.pid}\n")
        while not stopping.is_set() and not _is_ready(socket):
            if process.poll() is not None:
                raise _start_error(program, folder)
            time.sleep(0.005)
    except BaseException:
        stop(process)
        raise
    return process


def stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    process.send_signal(signal.SIGCONT)  # A paused process would never see the first signal.
    try:
        process.wait(SHUTDOWN_TIMEOUT)
    except subprocess.TimeoutExpired:
        process.kill()  # Safe: every write that it acknowledged is on disk.
        process.wait()


def kill_rewrite_child(process: subprocess.Popen[bytes]) -> None:
    """Kills the child process that Redis leaves behind if it dies during a rewrite."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def write_failure(folder: Path, status: int) -> str | None:
    """Why Redis could not write to its files, if that is what ended it."""
    if status == -signal.SIGXFSZ:
        return "File too large"
    with suppress(OSError):
        log = (folder / "redis.log").read_text(errors="replace")
        if found := re.search(r"Error writing to the AOF file: (.+)|Short write while", log):
            return found[1] or "a write was cut short"
        # On a full disk, Redis cannot write its log either.
        if status == 1:
            return "it exited with status 1"
    return None


def _is_ready(socket: Path) -> bool:
    try:
        with connect(socket, timeout=1) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False


def _stop_orphan(folder: Path, socket: Path, lock: BinaryIO) -> None:
    """Takes the lock, shutting down the Redis of a killed daemon, if it still holds it.

    The orphan is reached through the folder's own socket: a stored process id may by now
    belong to another program.
    """
    deadline = time.monotonic() + SHUTDOWN_TIMEOUT
    while not acquire(lock):
        if time.monotonic() > deadline:
            raise SetupError(
                f"An earlier Redis still has the data folder {folder} open, and does not answer. "
                f"Kill it, then start again; its process id is in {folder / 'redis.pid'}."
            )
        with suppress(redis.RedisError), connect(socket, timeout=1) as orphan:
            orphan.shutdown(nosave=True)
        time.sleep(0.01)


def _start_error(program: Program, folder: Path) -> SetupError:
    lines = (folder / "redis.log").read_text(errors="replace").strip().splitlines()
    message = lines[-1].split(" # ", 1)[-1] if lines else "nothing"
    return SetupError(
        f'{program} could not start in {folder}. Its last message was "{message}". '
        f"Its log is {folder / 'redis.log'}. Copy the folder before any repair."
    )
