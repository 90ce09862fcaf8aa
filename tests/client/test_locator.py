"""The local admin token is used only when no token is given, and only for its own server."""

import pytest

from blackboard import SetupError, Unauthorized, Unavailable, connect
from blackboard.client.locator import Locator
from tests.cli.shell import Shell


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A data folder. Nothing connects to its address."""
    (tmp_path / "address").write_text("http://127.0.0.1:7477\n")
    (tmp_path / "admin.token").write_text("admin\n")
    monkeypatch.setenv("BLACKBOARD_DATA", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("empty", ["", " \n"])
def test_an_empty_token_is_an_error(folder, monkeypatch, empty):
    monkeypatch.setenv("BLACKBOARD_TOKEN", "another")
    with pytest.raises(Unauthorized, match="token= is empty"):
        Locator.of(None, empty)
    monkeypatch.setenv("BLACKBOARD_TOKEN", empty)
    with pytest.raises(Unauthorized, match="BLACKBOARD_TOKEN is empty"):
        Locator.of(None, None)
    assert Locator.of(None, "given").find()[1] == "given"


def test_an_empty_name_of_a_token_file_is_an_error(folder, monkeypatch):
    monkeypatch.setenv("BLACKBOARD_TOKEN_FILE", "")
    with pytest.raises(SetupError, match="BLACKBOARD_TOKEN_FILE is empty"):
        Locator.of(None, None)


def test_an_empty_token_option_is_an_error(server):
    assert "is empty" in Shell(server.env).error("boards", "--data", server.folder, "--token", "")


@pytest.mark.parametrize("url", [None, "127.0.0.1:7477", "http://LOCALHOST:7477/"])
def test_the_admin_token_goes_to_its_own_server(folder, url):
    assert Locator.of(url, None).find() == ("ws://127.0.0.1:7477/v1/ws", "admin")


@pytest.mark.parametrize(
    "url", ["127.0.0.1:7478", "localhost", "[::1]:7477", "127.0.0.2:7477", "127.0.0.1:7477/other"]
)
def test_the_admin_token_goes_to_no_other_address_on_this_machine(folder, url):
    with pytest.raises(Unauthorized, match="no token"):
        Locator.of(url, None).find()
    (folder / "address").unlink()
    with pytest.raises(Unavailable, match="No server is running"):
        Locator.of(url, None).find()


async def test_a_local_client_may_name_its_server_as_localhost(server, board, monkeypatch):
    monkeypatch.setenv("BLACKBOARD_DATA", str(server.folder))
    async with connect(board.name, url=f"localhost:{server.port}") as local:
        assert local.source == "operator"
