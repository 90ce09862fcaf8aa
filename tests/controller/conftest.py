import pytest

from blackboard.model.local import TOKEN_FILE
from blackboard.server import daemon


@pytest.fixture(scope="module")
async def local_server(tmp_path_factory):
    """Connection options for a daemon in this process, whose code a test can make fail."""
    folder = tmp_path_factory.mktemp("local") / "data"
    async with daemon.serving(daemon.Options(folder, port=0)) as url:
        yield {"url": url, "token": (folder / TOKEN_FILE).read_text().strip()}
