"""Ways to make a disk full, for tests and for the fault harness."""

import errno
import resource
import shutil
import subprocess
from contextlib import contextmanager, suppress

import pytest


class SmallDisk:
    def __init__(self, folder):
        self.folder = folder
        self._filler = folder / "filler"

    @property
    def free(self):
        return shutil.disk_usage(self.folder).free

    @contextmanager
    def filled(self):
        """Takes every free byte for the length of the block, as another program might."""
        with self._filler.open("wb", buffering=0) as file:
            try:
                while True:
                    file.write(bytes(1 << 16))
            except OSError as error:
                assert error.errno == errno.ENOSPC
        try:
            yield
        finally:
            self._filler.unlink()


@contextmanager
def small_disk(folder, mebibytes):
    """Mounts a file system in memory as `folder`, or skips the test if this user may not."""
    folder.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", f"size={mebibytes}m,mode=700", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    try:
        yield SmallDisk(folder)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def file_size_limit(size, *pids):
    """Makes the processes' writes beyond `size` bytes of a file fail. It needs no privileges.

    As under a quota, the disk still shows free space. Their new children inherit the limit.
    """
    if not hasattr(resource, "prlimit"):
        pytest.skip("limiting another process's files needs Linux")
    before = {pid: resource.prlimit(pid, resource.RLIMIT_FSIZE) for pid in pids}
    for pid, (_, hard) in before.items():
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, hard))
    try:
        yield
    finally:
        for pid, limits in before.items():
            with suppress(ProcessLookupError):
                resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
