"""The fixture `blackboard_sandbox`. Pytest loads this for everyone, so it imports nothing else."""

from collections.abc import Callable, Iterator
from typing import Any

import pytest


@pytest.fixture(scope="session")
def blackboard_sandbox() -> Iterator[Callable[..., Any]]:
    """`blackboard.testing.sandbox`, on one server for the session, emptied after each block."""
    from blackboard.testing._sandbox import SandboxContext
    from blackboard.testing.server import start_server

    with start_server() as server:
        yield lambda *agents, board=None: SandboxContext(agents, board, "", server)
