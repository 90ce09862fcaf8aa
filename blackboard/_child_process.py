"""Runs a program that ends with its parent: `python -m blackboard._child_process [SCRIPT] ARGS…`.

The parent holds the other end of standard input. However it dies, the pipe closes, and this
process sends itself SIGTERM. Without a script, the arguments are a `blackboard` command.
"""

import os
import runpy
import signal
import sys
import threading
from pathlib import Path

# -P: a module in the user's current folder must not shadow one of ours.
COMMAND = (sys.executable, "-P", "-m", "blackboard._child_process")

_INHERITED = ("BLACKBOARD_REDIS_SERVER", "BLACKBOARD_CONDA_CHANNEL", "BLACKBOARD_EMBEDDINGS")


def scratch_environment() -> dict[str, str]:
    """Returns an environment for a temporary server, with no link to the user's server or Redis.

    No embedding model is downloaded unless `BLACKBOARD_EMBEDDINGS` names one.
    """
    kept = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(_INHERITED) or not name.startswith("BLACKBOARD_")
    }
    return {"BLACKBOARD_EMBEDDINGS": "none", **kept}


def _end_with_parent() -> None:
    while os.read(0, 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if sys.argv[1].endswith(".py"):
        del sys.argv[0]
        sys.path.insert(0, str(Path(sys.argv[0]).parent))
        runpy.run_path(sys.argv[0], run_name="__main__")
    else:
        from blackboard.cli.main import main

        main()
