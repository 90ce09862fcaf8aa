"""`python -m blackboard` is the command line."""

import sys
from pathlib import Path

from blackboard.cli.main import main

if __name__ == "__main__":
    # -m puts the current folder first, where a user's own `controller` would shadow ours.
    if sys.path[0] == str(Path.cwd()) != str(Path(__file__).parents[1]):
        del sys.path[0]
    main()
