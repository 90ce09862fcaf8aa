"""One real daemon serves the tests that need no daemon of their own. Each gets a fresh board."""

import itertools
import os
import secrets
from contextlib import AsyncExitStack

import pytest
from hypothesis import settings

from namespaces.embedded import embedded_redis
from namespaces.redis.keys import board_prefix
from tests import forks
from tests.daemons import Daemon
from tests.http_proxy import http_proxy

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_own_server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("BLACKBOARD_URL", "BLACKBOARD_TOKEN", "BLACKBOARD_BOARD"):
            patch.delenv(name, raising=False)
        # Without cached bytecode, each process that a test starts takes twice as long.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("BLACKBOARD_DATA", os.fspath(tmp_path_factory.mktemp("unused")))
        patch.setenv("BLACKBOARD_EMBEDDINGS", "none")
        forks.start_server()
        yield


@pytest.fixture(scope="session")
def server(tmp_path_factory, _away_from_the_users_own_server):
    """The shared daemon. Never kill it: use `start_daemon` for that."""
    daemon = Daemon(tmp_path_factory.mktemp("shared") / "data").start()
    yield daemon
    assert daemon.stop() == 0
    assert "Traceback" not in daemon.log.read_text(), daemon.log.read_text()


@pytest.fixture
def start_daemon(tmp_path_factory):
    """`start_daemon(*arguments, config="toml")` starts a daemon for this test alone."""
    started, numbers, folder = [], itertools.count(), tmp_path_factory.mktemp("own")

    def start(*arguments, **options):
        daemon = Daemon(folder / f"data{next(numbers)}", *arguments, forked=True, **options)
        started.append(daemon)
        return daemon.start()

    yield start
    for daemon in reversed(started):
        daemon.stop()


@pytest.fixture
def system_proxy(monkeypatch):
    """A proxy that the environment names for every host. It lists `requests`, and forwards none."""
    with http_proxy() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url)
            monkeypatch.setenv(name.upper(), proxy.url)
        yield proxy


@pytest.fixture
async def redis_url(tmp_path_factory):
    """A Redis with no daemon, for `start_daemon("--redis", redis_url)`. Ask for it first."""
    async with embedded_redis(tmp_path_factory.mktemp("redis")) as redis:
        yield redis.url


@pytest.fixture
async def board(server):
    """The operator's connection to a fresh board. Deleting it afterwards must leave no key."""
    async with server.connect(f"test-{secrets.token_hex(6)}") as operator:
        yield operator
        await operator.delete()
    with server.redis() as client:
        assert client.keys(board_prefix(operator.name) + "*") == []


@pytest.fixture
async def team(server, board):
    """Connections of the agents "a" to "e" to the same board."""
    async with AsyncExitStack() as stack:
        yield {
            name: await stack.enter_async_context(server.connect(board.name, name))
            for name in "abcde"
        }


@pytest.fixture
def agent_options(server, board):
    """The keywords with which `Agent` and `connect` reach the same board."""
    return {"board": board.name, "url": server.url, "token": server.token}
