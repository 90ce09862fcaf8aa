"""Installs a conda package: `python download.py CHANNEL SPEC PREFIX SCRATCH`.

It runs as a script, to keep rattler's threads and memory out of the daemon.
"""

import asyncio
import sys
from pathlib import Path


async def install(channel: str, spec: str, prefix: Path, scratch: Path) -> None:
    import rattler

    records = await rattler.solve(
        [channel],
        [spec],
        gateway=rattler.Gateway(cache_dir=scratch / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=scratch / "packages", show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install(sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4])))
    except Exception as error:
        sys.exit(str(error) or type(error).__name__)
