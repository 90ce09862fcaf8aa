import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import anyio
import pytest

import blackboard.sync
from blackboard import (
    Agent,
    Forbidden,
    InvalidInput,
    SetupError,
    Unauthorized,
    Unavailable,
    connect,
)
from blackboard.client import connection
from blackboard.client.locator import Locator, websocket_url
from blackboard.client.websocket import WebSocket
from tests.proxy import proxy_to
from tests.waits import eventually, listed, take


def rows(numbers):
    return [{"subject": f"s{n}", "attribute": "v", "value": n} for n in numbers]


async def test_a_write_whose_reply_is_lost_lands_once(server, board):
    async with (
        proxy_to(server) as proxy,
        connect(board.name, name="a", url=proxy.url, token=server.token) as far,
    ):
        proxy.lose_reply_with(b"obs-1")
        one = await far.observe("s", "v", "first")
        proxy.lose_reply_with(b"obs-3")
        many = await far.observe_many(rows(range(3)))
        proxy.lose_reply_with(b"claim-")
        claim = await far.claim("x", "y")
        assert (proxy.lost, claim.key) == (3, "x")
    assert await listed(board.observations()) == [one, *many]
    assert (await board.summary()).seq == 5  # The observations, and the claim.
    assert [held.id for held in await listed(board.claims())] == [claim.id]


async def test_a_token_whose_reply_is_lost_is_made_once(server, board):
    async with proxy_to(server) as proxy, connect(url=proxy.url, token=server.token) as far:
        proxy.lose_reply_with(b"secret")
        made = await far.create_token(board.name)
    assert proxy.lost == 1
    assert [t.id for t in await listed(board.tokens()) if t.name == board.name] == [made.id]


async def test_a_task_whose_delivery_is_lost_arrives_on_the_same_attempt(server, board):
    attempts = []
    async with proxy_to(server) as proxy:
        worker = Agent("worker", board=board.name, url=proxy.url, token=server.token, lease=600)
        worker.on("observation.added")(lambda task: attempts.append(task.attempt))
        async with worker.running():
            proxy.lose_reply_with(b"task-1")
            await board.observe("s", "v", 1)
            await board.settle()
    assert (proxy.lost, attempts) == (1, [1])


async def test_a_subscriber_that_drops_gets_what_it_missed_once_and_in_order(server, board):
    async with (
        proxy_to(server) as proxy,
        connect(board.name, url=proxy.url, token=server.token) as far,
        far.subscribe("observation.added") as events,
    ):
        await board.observe_many(rows(range(1, 11)))
        first = await take(events, 10)
        proxy.refusing = True
        proxy.cut()
        await board.observe_many(rows(range(11, 21)))
        proxy.refusing = False
        await board.observe_many(rows([21]))
        rest = await take(events, 11)
    assert [event.value for event in first + rest] == list(range(1, 22))
    again = await take(board.subscribe("observation.added", after=first[-1].cursor), 11)
    assert again == rest


async def test_a_call_gives_up_on_a_server_that_stays_unreachable(server, board, monkeypatch):
    monkeypatch.setattr(connection, "RECONNECT_TIMEOUT", 0.2)
    async with (
        proxy_to(server) as proxy,
        connect(board.name, url=proxy.url, token=server.token) as far,
    ):
        proxy.refusing = True
        proxy.cut()
        with pytest.raises(Unavailable, match="may or may not have landed"):
            await far.observe("s", "v", 1)
        proxy.refusing = False
        monkeypatch.setattr(connection, "RECONNECT_TIMEOUT", 60)
        assert (await far.observe("s", "v", 2)).value == 2


async def test_a_cancelled_call_leaves_the_connection_usable(board, agent_options):
    worker = Agent("away", **agent_options)
    worker.on("observation.added")(print)
    async with worker.running():
        pass
    await board.observe("s", "v", 1)
    with anyio.move_on_after(0.05) as scope:
        await board.settle()
    assert scope.cancelled_caught
    assert (await board.observe("s", "v", 2)).value == 2


async def test_errors_leave_the_block_without_an_exception_group(server):
    with pytest.raises(Forbidden, match="Only the controller does"):
        async with server.connect("unused", "a") as board:
            await board.observe("s", "v", 1, namespace="shared")
    with pytest.raises(Unavailable, match="closed"):
        await board.observe("s", "v", 1)


async def test_a_missing_server_is_reported_at_once_with_the_fix():
    with pytest.raises(Unavailable, match="blackboard serve"):
        async with connect():
            pass
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable, match="refused"):
            async with connect(url=f"127.0.0.1:{unused.getsockname()[1]}", token="t"):
                pass


async def test_a_local_client_finds_the_server_in_its_data_folder(server, board, monkeypatch):
    monkeypatch.setenv("BLACKBOARD_DATA", str(server.folder))
    async with connect(board.name, name="local") as local:
        assert (await local.observe("s", "v", 1)).source == "local"
    assert (server.folder / "admin.token").stat().st_mode & 0o777 == 0o600
    with pytest.raises(Unauthorized, match="no token"):
        Locator.of("https://elsewhere.example", None).find()


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("localhost:7477", "ws://localhost:7477/v1/ws"),
        ("http://[::1]:1/", "ws://[::1]:1/v1/ws"),
        ("https://bb.example/team/", "wss://bb.example/team/v1/ws"),
        ("wss://bb.example/v1/ws", "wss://bb.example/v1/ws"),
    ],
)
def test_an_address_is_read_as_a_person_gives_it(given, meant):
    assert websocket_url(given) == meant


@pytest.mark.parametrize(
    "url", ["redis://h", "http://", "http://h:port", "ws://h?token=x", "http://a..invalid"]
)
def test_an_unusable_address_is_refused(url):
    with pytest.raises(InvalidInput, match="url"):
        websocket_url(url)


def test_the_client_and_its_agents_run_on_trio(server):
    async def main():
        options = {"board": "trio", "url": server.url, "token": server.token}
        echo = Agent("echo", **options)
        echo.on("observation.added")(lambda task: task.board.observe("s", "echo", task.event.value))
        async with connect(**options) as board, echo.running():
            events = board.subscribe("observation.added", source="echo")
            await board.observe("s", "v", 2**64)
            (event,) = await take(events, 1)
            await board.settle()
            await board.delete()
        return event.value

    assert anyio.run(main, backend="trio") == 2**64


def test_the_sync_api_has_the_same_calls_from_any_thread(server):
    with blackboard.sync.connect("sync", name="a", url=server.url, token=server.token) as board:
        with board.subscribe("observation.added") as events, ThreadPoolExecutor(4) as threads:
            written = list(threads.map(lambda n: board.observe(f"s{n}", "v", n), range(20)))
            assert [next(events).seq for _ in range(20)] == list(range(1, 21))
        assert sorted(written, key=lambda o: o.seq) == list(board.observations())
        claim = board.claim("x")
        claim.done(1)
        assert (claim.key, board.claim("x"), board.source) == ("x", None, "a")
        with pytest.raises(InvalidInput, match="confidence"):
            board.observe("s", "v", 1, confidence=2)
    with pytest.raises(Unavailable, match="closed"):
        board.observe("s", "v", 1)


def test_the_client_works_beside_a_users_own_controller_module(server, tmp_path):
    for name in ("controller", "namespaces"):
        (tmp_path / f"{name}.py").write_text("raise RuntimeError('the user’s own')")
    (tmp_path / "app.py").write_text(
        "import sys\n"
        "from blackboard import *\n"
        "from blackboard.sync import connect\n"
        "with connect('beside') as board: print(board.observe('s', 'v', 1).value)\n"
        "assert not {'redis', 'numpy', 'uvicorn'} & set(sys.modules)\n"
    )
    command = [sys.executable, "app.py"]
    assert subprocess.check_output(command, cwd=tmp_path, env=server.env, text=True) == "1\n"


async def test_an_abandoned_subscription_is_ended(board):
    async for _ in board.subscribe(after=(await board.observe("s", "v", 1)).seq - 1):
        break
    await board.observe("s", "v", 2)
    await eventually(lambda: not board._connection.listeners)


async def test_a_call_that_has_waited_long_outlasts_a_restart_of_redis(start_daemon):
    daemon = start_daemon()
    worker = Agent("worker", url=daemon.url, token=daemon.token)
    worker.on("observation.added")(lambda task: None)
    async with worker.running():
        pass
    async with daemon.connect("default") as board, anyio.create_task_group() as tasks:
        await board.observe("s", "v", 1)
        os.kill(daemon.redis_pid, signal.SIGSTOP)
        tasks.start_soon(partial(board.settle, timeout=600))
        (sent,) = await eventually(lambda: list(board._connection._pending.values()))
        sent.since -= 2 * connection.RECONNECT_TIMEOUT
        # This error needs no Redis, and shows that the gateway has read the call before it.
        with pytest.raises(InvalidInput):
            await board.task("none")
        daemon.kill_redis()
        await sent.done.wait()
        assert isinstance(sent.error, Unavailable)
        await eventually(lambda: listed(board.tasks()))
        await board.discard_task("task-1")


async def test_a_reconnect_whose_hello_comes_too_late_is_tried_again(start_daemon, monkeypatch):
    daemon = start_daemon(config="limits.authenticate_seconds = 1")
    send, withheld = WebSocket.send, []

    async def withhold_once(self, *messages):
        # To the client, a hello that a blocked loop has held up is one that the server never read.
        if b'"hello"' in messages[0] and not withheld:
            withheld.extend(messages)
        else:
            await send(self, *messages)

    async with (
        proxy_to(daemon) as proxy,
        connect(url=proxy.url, token=daemon.token) as far,
    ):
        monkeypatch.setattr(WebSocket, "send", withhold_once)
        proxy.cut()
        assert (await far.observe("s", "v", 1)).seq == 1
    assert withheld


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_token_file_reads_the_same_however_it_was_saved(tmp_path, monkeypatch, encoding):
    (tmp_path / "token").write_bytes("bb_secret\r\n".encode(encoding))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("BLACKBOARD_TOKEN_FILE", "~/token")
    assert Locator.of(None, None).token == "bb_secret"


def test_an_empty_token_file_does_not_fall_back_on_the_admin_token(server, tmp_path, monkeypatch):
    (tmp_path / "token").write_text("\n")
    monkeypatch.setenv("BLACKBOARD_DATA", str(server.folder))
    monkeypatch.setenv("BLACKBOARD_TOKEN_FILE", str(tmp_path / "token"))
    with pytest.raises(SetupError, match="must hold the token alone"):
        Locator.of(None, None)
