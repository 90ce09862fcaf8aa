"""The command line, in a process that stops with its parent, so a killed test leaks nothing."""

import os
import signal
import threading


def _stop_with_parent() -> None:
    while os.read(0, 1):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    from blackboard.cli.main import main

    threading.Thread(target=_stop_with_parent, daemon=True).start()
    main()
