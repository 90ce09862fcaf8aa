import json

import pytest

from tests.typescript.node import install, running


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    install(folder := tmp_path_factory.mktemp("node"))
    return folder


@pytest.fixture
def node(project, server, board):
    """`node(code)` runs code whose `BOARD` is the test's. Keywords go into its environment."""

    def run(code, status=0, **env):
        env = {name: value for name, value in (server.env | env).items() if value is not None}
        return running(project, f"const BOARD = {json.dumps(board.name)};\n{code}", env, status)

    return run
