"""The websocket behaves the same on each event loop."""

import os
import signal
import socket
import threading
from contextlib import ExitStack

import anyio
import pytest
import trustme
from websockets.sync.server import serve

from blackboard import Blobs, Unavailable, connect
from blackboard.client import websocket


@pytest.fixture(
    params=["asyncio", ("asyncio", {"use_uvloop": True}), "trio"], ids=["asyncio", "uvloop", "trio"]
)
def anyio_backend(request):
    return request.param


@pytest.fixture
def two_addresses(monkeypatch):
    """Gives every name the addresses ::1 and 127.0.0.1."""

    async def resolve(host, port, **options):
        return [
            (socket.AF_INET6, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", ("::1", port)),
            (socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", ("127.0.0.1", port)),
        ]

    monkeypatch.setattr(anyio, "getaddrinfo", resolve)
    monkeypatch.setattr("anyio._core._sockets.getaddrinfo", resolve)


async def test_an_address_that_never_answers_does_not_hide_the_next(server, two_addresses):
    with ExitStack() as stack:
        try:
            stack.enter_context(
                socket.create_server(("::1", server.port), family=socket.AF_INET6, backlog=0)
            )
        except OSError:
            pytest.skip("This machine has no IPv6.")
        # Once its backlog is full, a listener leaves further connections unanswered.
        for _ in range(4):
            waiting = stack.enter_context(socket.socket(socket.AF_INET6))
            waiting.setblocking(False)
            waiting.connect_ex(("::1", server.port))
        async with connect(url=f"both.invalid:{server.port}", token=server.token) as board:
            assert board.name == "default"


async def test_a_name_whose_addresses_all_refuse_is_reported_as_refusing(two_addresses):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable, match="the connection was refused"):
            async with connect(url=f"both.invalid:{unused.getsockname()[1]}", token="t"):
                pass


async def test_a_certificate_is_checked_against_the_name(
    tmp_path, start_daemon, two_addresses, monkeypatch
):
    authority, pem = trustme.CA(), tmp_path / "gateway.pem"
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("BLACKBOARD_CA_FILE", str(tmp_path / "ca.pem"))
    authority.issue_cert("both.invalid").private_key_and_cert_chain_pem.write_to_path(pem)
    daemon = start_daemon("--tls-cert", pem)
    async with connect(url=f"https://both.invalid:{daemon.port}", token=daemon.token) as board:
        assert board.name == "default"
    with pytest.raises(Unavailable, match=r"certificate is not valid for 'other\.invalid'"):
        async with connect(url=f"https://other.invalid:{daemon.port}", token=daemon.token):
            pass


@pytest.fixture
def bystander():
    """A listener that nothing should connect to. `accept` raises if nothing has."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield listener


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_loopback_never_goes_through_the_systems_proxy(server, bystander, monkeypatch, host):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("ws_proxy", "http_proxy", "https_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{bystander.getsockname()[1]}")
    async with connect(url=f"{host}:{server.port}", token=server.token) as board:
        assert board.name == "default"
    with pytest.raises(BlockingIOError):
        bystander.accept()


async def test_a_redirect_to_another_server_is_not_followed(bystander):
    def redirect(connection, request):
        response = connection.respond(302, "")
        response.headers["Location"] = f"ws://127.0.0.1:{bystander.getsockname()[1]}/v1/ws"
        return response

    with serve(print, "127.0.0.1", 0, process_request=redirect) as redirector:
        threading.Thread(target=redirector.serve_forever).start()
        with pytest.raises(Unavailable, match=r"not a Blackboard server.*302"):
            async with connect(url=f"127.0.0.1:{redirector.socket.getsockname()[1]}", token="t"):
                pass
    with pytest.raises(BlockingIOError):
        bystander.accept()


async def test_a_frozen_server_is_noticed_while_a_send_is_stuck(start_daemon, monkeypatch):
    monkeypatch.setattr(websocket, "_PING_INTERVAL", 0.05)
    daemon = start_daemon()
    opened = await websocket.WebSocket.open(f"ws://127.0.0.1:{daemon.port}/v1/ws")
    daemon.process.send_signal(signal.SIGSTOP)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(opened.send, b" " * 2**25)
        await opened.wait_for_silence()
        assert opened._sending.locked()
        tasks.cancel_scope.cancel()
    await opened.close()


async def test_large_requests_and_large_replies_do_not_block_each_other(server):
    data, replies = os.urandom(900_000), []

    async def read(blobs):
        replies.append(await blobs.get("first"))

    async with connect("large", url=server.url, token=server.token) as board:
        blobs = Blobs(board, "state")
        await blobs.put({"first": data})
        async with anyio.create_task_group() as tasks:
            for _ in range(30):
                tasks.start_soon(read, blobs)
                tasks.start_soon(blobs.put, {"second": data})
        await board.delete()
    assert replies == [{"first": data}] * 30
