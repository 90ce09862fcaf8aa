import pytest

from tests.cli.shell import Shell


@pytest.fixture
def shell(server, board):
    """Runs `blackboard` as a process, on the test's own board."""
    with Shell(server.env | {"BLACKBOARD_BOARD": board.name}) as shell:
        yield shell
