"""Finds a Redis or Valkey program, and downloads one if the machine has none."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_cache_path

from blackboard.model.errors import SetupError
from namespaces.embedded.locks import acquire, open_lock

MIN_VERSION = (7, 0, 0)
# 7.2 is the last line under the BSD licence, and every later Redis and Valkey reads its files.
PINNED_VERSION = "7.2.11"
DOWNLOAD_TIMEOUT = 600


@dataclass(frozen=True)
class Program:
    path: Path
    name: str
    """`Redis` or `Valkey`."""
    version: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.name} {'.'.join(map(str, self.version))}"

    def can_open_files_of(self, writer: "Program") -> bool:
        """Newer versions read older files. Redis and Valkey share only the 7.2 file format."""
        if self.name == writer.name:
            return self.version[:2] >= writer.version[:2]
        last_shared = (7, 2) if writer.name == "Redis" else (8, 1)
        return writer.version[:2] <= last_shared and self.version[:2] >= (7, 2)


def find_redis_server() -> Path:
    """Returns the path of a Redis or Valkey 7+ server.

    It is `BLACKBOARD_REDIS_SERVER` if that is set, else the first one on PATH, else a build from
    conda-forge, downloaded once into the user's cache. Raises `SetupError` if there is none.
    """
    return find_program().path


def find_program() -> Program:
    if configured := os.environ.get("BLACKBOARD_REDIS_SERVER"):
        program = _identify(shutil.which(Path(configured).expanduser()))
        if program is None or program.version < MIN_VERSION:
            raise SetupError(
                f'BLACKBOARD_REDIS_SERVER is "{configured}", which is '
                f"{program or 'not a Redis or Valkey server that runs here'}. "
                "Point it at redis-server or valkey-server 7 or later, or unset it."
            )
        return program
    for name in ("redis-server", "valkey-server"):
        program = _identify(shutil.which(name))
        if program is not None and program.version >= MIN_VERSION:
            return program
    return _cached_program(user_cache_path("blackboard") / f"redis-{PINNED_VERSION}")


def _identify(path: str | Path | None) -> Program | None:
    if path is None:
        return None
    try:
        output = subprocess.run(
            [path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    match = re.search(rb"erver v=(\d+)\.(\d+)\.(\d+)", output)
    if match is None:
        return None
    # Valkey is often installed under the name redis-server, so the file's name is no guide.
    name = "Redis" if output.startswith(b"Redis") else "Valkey"
    return Program(Path(path).absolute(), name, tuple(map(int, match.groups())))


def _cached_program(prefix: Path) -> Program:
    if program := _installed(prefix):
        return program
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with open_lock(prefix.parent / "download.lock") as lock:
            if not acquire(lock):
                print("Waiting for another process that is downloading Redis…", file=sys.stderr)
                acquire(lock, wait=True)
            return _installed(prefix) or _download(prefix, lock)
    except OSError as error:
        raise _no_redis_error(f"{prefix.parent} cannot be written ({error.strerror})") from error


def _installed(prefix: Path) -> Program | None:
    # The marker file is written last, so a download that was killed midway does not count.
    return _identify(prefix / "bin/redis-server") if (prefix / "complete").exists() else None


def _download(prefix: Path, lock: BinaryIO) -> Program:
    channel = os.environ.get("BLACKBOARD_CONDA_CHANNEL") or "conda-forge"
    print(
        f"No Redis 7+ on PATH: downloading Redis {PINNED_VERSION} into {prefix}, once…",
        file=sys.stderr,
        flush=True,
    )
    scratch = prefix.parent / "download"
    for leftover in (prefix, scratch):
        shutil.rmtree(leftover, ignore_errors=True)
    script = Path(__file__).with_name("download.py")
    spec = f"redis-server =={PINNED_VERSION}"
    try:
        result = subprocess.run(
            [sys.executable, "-P", script, channel, spec, prefix, scratch],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=DOWNLOAD_TIMEOUT,
            # If this process is killed, the script holds the lock for as long as it writes.
            pass_fds=[lock.fileno()],
        )
    except subprocess.TimeoutExpired:
        raise _no_redis_error(f"the download took more than {DOWNLOAD_TIMEOUT} s") from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    program = _identify(prefix / "bin/redis-server")
    if program is None:
        cause = " ".join(result.stderr.decode(errors="replace").split())[-300:]
        raise _no_redis_error(f"the download failed ({cause or 'the program does not run here'})")
    (prefix / "complete").touch()
    return program


def _no_redis_error(cause: str) -> SetupError:
    return SetupError(
        f"There is no Redis 7+ on PATH, and {cause}. Install one with "
        '"sudo apt install redis-server" or "brew install redis", '
        "or use one that runs elsewhere: blackboard serve --redis URL"
    )
