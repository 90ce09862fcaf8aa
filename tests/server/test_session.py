"""The websocket protocol, as a client in any language sees it."""

import json
from contextlib import asynccontextmanager

import anyio
import httpx
import pytest
from websockets.asyncio.client import connect as open_websocket
from websockets.exceptions import ConnectionClosed, InvalidStatus

from blackboard import CursorLost, Forbidden, InvalidInput, Unauthorized, UnsupportedFormat
from blackboard.model.limits import Limits
from namespaces.redis.keys import TOKENS, board_prefix
from tests.waits import listed, take


def request(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


async def exchange(socket, message):
    await socket.send(message if isinstance(message, str | bytes) else json.dumps(message))
    return json.loads(await socket.recv())


def address(server):
    return server.url.replace("http", "ws") + "/v1/ws"


@asynccontextmanager
async def signed_in(server, board):
    headers = {"Authorization": f"Bearer {server.token}"}
    async with open_websocket(address(server), additional_headers=headers, proxy=None) as socket:
        assert "result" in await exchange(socket, request("hello", board=board, name="raw"))
        yield socket


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("value", "NaN"),
        ("value", "-Infinity"),
        ("value", "1e999"),
        ("value", '"\\ud800"'),
        ("subject", '"\\udc00"'),
        ("confidence", "1.5"),
        ("confidence", '"high"'),
        pytest.param("value", "9" * 5000, id="5000-digits"),
        pytest.param("value", '"' + "x" * 2**21 + '"', id="2MiB"),
        pytest.param("value", "[" * 10_000 + "]" * 10_000, id="deep-arrays"),
        pytest.param("value", '{"]":' * 10_000 + "1" + "}" * 10_000, id="deep-objects"),
        ("source", '"someone-else"'),
    ],
)
async def test_bad_input_is_rejected_by_field_and_the_connection_stays_open(
    server, board, field, text
):
    good = {"subject": "s", "attribute": "a", "value": 1}
    bad = json.dumps(request("observe", 7, **{**good, field: "@"})).replace('"@"', text)
    async with signed_in(server, board.name) as socket:
        reply = await exchange(socket, bad)
        assert (reply["id"], reply["error"]["data"]["field"]) == (7, field)
        assert (await exchange(socket, request("observe", **good)))["result"]["seq"] == 1


async def test_json_rpc_errors_batches_and_notifications(server, board):
    async with signed_in(server, board.name) as socket:
        for message, code in [
            ("{", -32700), (b"\xff", -32700), ("[" * 10_000, -32700), ([], -32600), ("1", -32600),
            ({"method": "observe"}, -32600), (request("nothing"), -32601),
            (request("observe"), -32602),
        ]:  # fmt: skip
            assert (await exchange(socket, message))["error"]["code"] == code
        silent = request("observe", subject="s", attribute="a", value=1)
        del silent["id"]
        replies = await exchange(socket, [silent, request("summary", "x"), 5])
        assert [reply["id"] for reply in replies] == ["x", None]
        assert replies[0]["result"]["seq"] == 1


@pytest.mark.parametrize(
    "first", [request("hello"), request("hello", token="wrong"), request("summary"), "{"]
)
async def test_a_connection_without_a_valid_token_is_closed(server, first):
    async with open_websocket(f"{address(server)}?token={server.token}", proxy=None) as socket:
        assert (await exchange(socket, first))["error"]["data"]["code"] == "unauthorized"
        with pytest.raises(ConnectionClosed, match="4401"):
            await socket.recv()


async def test_a_silent_connection_is_closed_and_a_foreign_origin_rejected(start_daemon):
    daemon = start_daemon(
        config='[limits]\nauthenticate_seconds = 0.1\n[gateway]\norigins = ["https://ops.example"]'
    )
    for origin in (None, daemon.url, "https://ops.example"):
        async with open_websocket(address(daemon), origin=origin, proxy=None) as socket:
            assert "authenticate_seconds" in await socket.recv()
            await socket.wait_closed()
            assert socket.close_code == 1013
    for origin in ("https://evil.example", "null", "http://127.0.0.1:1"):
        with pytest.raises(InvalidStatus, match="403"):
            await open_websocket(address(daemon), origin=origin, proxy=None)
    assert httpx.get(daemon.url + "/healthz", trust_env=False).status_code == 200


async def test_a_token_fixes_name_role_and_boards_and_is_stored_hashed(server, board):
    agent = await board.create_token("probe", boards=[board.name])
    viewer = await board.create_token("watcher", role="viewer")
    async with server.connect(board.name, token=agent.secret) as probe:
        assert (await probe.observe("s", "v", 1)).source == "probe"
        assert [b.name for b in await listed(probe.boards())] == [board.name]
        for forbidden in (probe.delete(), probe.create_token("more")):
            with pytest.raises(Forbidden, match="role agent"):
                await forbidden
    for where, name in (("other", None), (board.name, "someone-else")):
        with pytest.raises(Forbidden):
            async with server.connect(where, name, agent.secret):
                pass
    async with server.connect(board.name, token=viewer.secret) as watcher:
        assert len(await listed(watcher.observations())) == 1
        with pytest.raises(Forbidden, match="role viewer"):
            await watcher.observe("s", "v", 2)
    with server.redis() as redis:
        assert agent.secret not in repr(redis.hgetall(TOKENS))


async def test_an_admin_of_one_board_manages_only_its_tokens(server, board):
    local = await board.create_token("local-admin", role="admin", boards=[board.name])
    async with server.connect(board.name, token=local.secret) as admin:
        with pytest.raises(Forbidden, match="own boards"):
            await admin.create_token("everywhere", role="admin")
        assert [token.name for token in await listed(admin.tokens())] == ["local-admin"]


@pytest.mark.parametrize(
    ("namespace", "allowed"),
    [
        ("w", True), ("w/x", True), ("private/w", True), ("private/w/x", True), ("team", True),
        ("team/x", True), ("wx", False), ("teams", False), ("private", False), ("private/b", False),
        ("private/wx", False), ("shared", False), ("shared/x", False), ("import", False),
    ],
)  # fmt: skip
async def test_an_agent_writes_only_its_own_and_what_it_was_granted(
    server, board, namespace, allowed
):
    token = await board.create_token("w", write=["team", "shared", "import"], read=["private/b"])
    async with server.connect(board.name, token=token.secret) as writer:
        try:
            await writer.observe("s", "v", 1, namespace=namespace)
        except Forbidden as error:
            assert namespace in str(error)
    assert [o.namespace for o in await listed(board.observations())] == [namespace] * allowed


async def test_private_namespaces_show_only_with_a_grant(server, board, team):
    secret = await team["a"].observe("s", "v", "secret", namespace="private/a")
    await team["a"].retract(secret.id)
    await team["a"].observe("s", "v", "open")
    assert [o.value for o in await listed(team["b"].observations(ended=True))] == ["open"]
    assert [e.value for e in await take(team["b"].subscribe(after=0), 1)] == ["open"]
    with pytest.raises(Forbidden, match="private/a"):
        await listed(team["b"].observations(namespace="private/a"))
    token = await board.create_token("auditor", read=["private/a"])
    async with server.connect(board.name, token=token.secret) as auditor:
        assert (await take(auditor.subscribe(after=0), 1))[0].value == "secret"


async def test_revoking_a_token_closes_its_connections(server, board):
    token = await board.create_token(board.name)
    async with server.connect(board.name, token=token.secret) as agent, agent.subscribe() as events:
        await board.revoke_token(board.name)
        with pytest.raises(Unauthorized, match="revoked"):
            await take(events, 1)
        with pytest.raises(Unauthorized, match="revoked"):
            await agent.observe("s", "v", 1)


async def test_a_cursor_that_the_log_does_not_have_is_an_error(server, board):
    for number in range(5):
        await board.observe(f"s{number}", "v", 1)
    events = await take(board.subscribe(after=0), 5)
    await board.settle()
    with server.redis() as redis:
        redis.xtrim(board_prefix(board.name) + "log", minid="4", approximate=False)
    assert await take(board.subscribe(after=events[2].cursor), 2) == events[3:]
    assert await take(board.subscribe(after="oldest"), 2) == events[3:]
    for lost in (0, "0", 1, "0@0", events[1].cursor, 99):
        with pytest.raises(CursorLost):
            await take(board.subscribe(after=lost), 1)
    with pytest.raises(InvalidInput, match="not a cursor"):
        await take(board.subscribe(after="soon"), 1)

    async with board.subscribe() as live:
        await board.delete()
        for number in range(9):
            await board.observe(f"t{number}", "v", 1)
        for subscription in (live, board.subscribe(after=events[4].cursor)):
            with pytest.raises(CursorLost, match="deleted"):
                await take(subscription, 1)


async def test_pushes_pause_without_acknowledgements_and_resume_without_a_gap(server, board):
    async with signed_in(server, board.name) as socket, board.subscribe() as fast_reader:
        await exchange(socket, request("subscribe", subscription="slow"))
        for number in range(60):
            await board.observe(f"s{number}", "v", number)
            await take(fast_reader, 1)
        pushes = [json.loads(await socket.recv()) for _ in range(2)]
        assert "result" in await exchange(socket, request("summary"))
        seqs = [event["seq"] for push in pushes for event in push["params"]["events"]]
        with anyio.fail_after(60):
            while len(seqs) < 60:
                await socket.send(json.dumps(request("acknowledge", subscription="slow")))
                for _ in range(2):
                    seqs += [
                        e["seq"]
                        for e in json.loads(await socket.recv()).get("params", {}).get("events", [])
                    ]
    assert seqs == list(range(1, 61))


async def test_a_wider_window_is_acknowledged_several_pushes_at_a_time(server, board):
    async def pushed(count):
        """Writes until that many pushes have come, and shows that the next write causes none."""
        for number in range(count):
            await board.observe(f"s{number}", "v", number)
            assert json.loads(await socket.recv())["method"] == "events"
        async with board.subscribe() as other:
            await board.observe("last", "v", count)
            await take(other, 1)
        return "result" in await exchange(socket, request("summary"))

    async with signed_in(server, board.name) as socket:
        types = ["observation.added"]
        await exchange(socket, request("subscribe", subscription="s", window=5, types=types))
        assert await pushed(5)
        await socket.send(json.dumps(request("acknowledge", subscription="s", count=3)))
        replies = [json.loads(await socket.recv()) for _ in range(2)]
        assert {reply.get("method") for reply in replies} == {None, "events"}
        assert await pushed(2)


async def test_fragments_pings_and_other_paths_are_handled(server, board):
    async with signed_in(server, board.name) as socket:
        text = json.dumps(
            request("observe", subject="é", attribute="a", value=1), ensure_ascii=False
        )
        await socket.send([text[:9], text[9:]])
        assert json.loads(await socket.recv())["result"]["subject"] == "é"
        await (await socket.ping())
        await socket.send(b"\xff", text=True)
        assert json.loads(await socket.recv())["error"]["code"] == -32700
    with pytest.raises(InvalidStatus, match="404"):
        await open_websocket(address(server) + "x", proxy=None)


async def test_a_write_returns_the_same_json_as_a_read(server, board):
    plain = {"subject": "s", "attribute": "a", "value": {"k": [1.0, None]}, "confidence": 1}
    full = plain | {"note": "é", "evidence": ["u"], "ttl": 600, "observed_at": "2020-01-01T10:00Z"}
    async with signed_in(server, board.name) as socket:
        one = await exchange(socket, request("observe", **plain))
        many = await exchange(socket, request("observe_many", observations=[plain, full]))
        read = await exchange(socket, request("observations"))
    assert json.dumps([one["result"], *many["result"]]) == json.dumps(read["result"]["items"])


async def test_events_can_be_read_by_request(server, board):
    async with signed_in(server, board.name) as socket:
        start = (await exchange(socket, request("events")))["result"]
        assert start["events"] == []
        await socket.send(
            json.dumps(request("events", after=start["cursor"], wait=60, subject="b"))
        )
        await board.observe("a", "v", 1)
        await board.observe("b", "v", 2)
        assert [e["value"] for e in json.loads(await socket.recv())["result"]["events"]] == [2]


async def test_a_board_of_a_later_format_is_rejected_and_unchanged(server):
    async with server.connect("future") as board:
        await board.observe("s", "v", 1)
        await board.settle()
        with server.redis() as redis:
            assert redis.hget(board_prefix("future") + "meta", "format") == b"1"
            redis.hset(board_prefix("future") + "meta", "format", 99)
            with pytest.raises(UnsupportedFormat, match="format 99"):
                await board.observe("s", "v", 2)
            assert redis.hlen(board_prefix("future") + "observations") == 1
        await board.delete()


async def test_past_queued_bytes_the_gateway_reads_on_only_when_a_request_ends(server, board):
    await board.observe("s", "a", 1)
    async with signed_in(server, board.name) as socket:

        async def first_reply(padding, wait):
            await socket.send(json.dumps(request("events", 1, wait=wait)) + " " * padding)
            await socket.send(json.dumps(request("no_such_operation", 2)))
            first = json.loads(await socket.recv())
            return first["id"], "result" in first

        assert await first_reply(Limits().queued_bytes, 0.2) == (1, True)
        await socket.recv()
        assert await first_reply(0, 60) == (2, False)
