"""Opening a stream is the same on each event loop."""

import socket
import ssl
from contextlib import ExitStack

import anyio
import pytest
import trustme

from blackboard import Unavailable, connect
from blackboard.client.streams import open_stream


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
        # Once its backlog is full, a listener leaves the next to knock unanswered.
        for _ in range(4):
            waiting = stack.enter_context(socket.socket(socket.AF_INET6))
            waiting.setblocking(False)
            waiting.connect_ex(("::1", server.port))
        async with connect(url=f"both.invalid:{server.port}", token=server.token) as board:
            assert board.name == "default"


async def test_a_name_whose_addresses_all_refuse_is_said_to_refuse(two_addresses):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable, match="the connection was refused"):
            async with connect(url=f"both.invalid:{unused.getsockname()[1]}", token="t"):
                pass


async def test_a_certificate_is_checked_against_the_name(tmp_path, start_daemon, two_addresses):
    authority, pem, trust = trustme.CA(), tmp_path / "gateway.pem", ssl.create_default_context()
    authority.configure_trust(trust)
    authority.issue_cert("both.invalid").private_key_and_cert_chain_pem.write_to_path(pem)
    port = start_daemon("--tls-cert", pem).port
    await (await open_stream("both.invalid", port, trust)).aclose()
    with pytest.raises(ssl.SSLCertVerificationError, match=r"other\.invalid"):
        await open_stream("other.invalid", port, trust)
