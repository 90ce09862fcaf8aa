import json
import uuid
from urllib.parse import quote

import anyio
import httpx
import pytest

from tests.waits import listed


@pytest.fixture
async def http(server, board):
    headers = {"Authorization": f"Bearer {server.token}"}
    address = f"{server.url}/v1/boards/{board.name}/"
    async with httpx.AsyncClient(
        base_url=address, headers=headers, trust_env=False, timeout=60
    ) as client:
        yield client


OBSERVATION = {"subject": "s", "attribute": "v", "value": 2**64}


async def test_a_post_is_the_same_operation_and_can_be_sent_twice(http, board):
    headers = {"Idempotency-Key": "k", "Blackboard-Name": quote("sonde-é")}
    first, again = [
        (await http.post("observe", json=OBSERVATION, headers=headers)).json() for _ in "12"
    ]
    assert first == again
    assert [(o.id, o.source, o.value) for o in await listed(board.observations())] == [
        (first["id"], "sonde-é", 2**64)
    ]
    assert (await http.post("observations")).json() == {"items": [first], "next": None}


async def test_a_board_may_have_any_name(http, server):
    await http.post(f"{server.url}/v1/boards/{quote('a/b c?', safe='')}/observe", json=OBSERVATION)
    async with server.connect("a/b c?") as board:
        assert len(await listed(board.observations())) == 1
        await board.delete()


@pytest.mark.parametrize(
    ("operation", "options", "status", "code"),
    [
        ("observe", {"json": OBSERVATION, "headers": {"Authorization": ""}}, 401, "unauthorized"),
        (
            "observe",
            {"json": OBSERVATION, "headers": {"Origin": "https://evil.example"}},
            403,
            "forbidden",
        ),
        ("delete", {"headers": {"Blackboard-Name": "a"}}, 403, "forbidden"),
        ("observe", {"content": b"{"}, 422, "invalid_input"),
        ("observe", {"json": []}, 422, "invalid_input"),
        ("observe", {"content": b" " * (2**24 + 1)}, 413, "limit_exceeded"),
        ("subscribe", {}, 404, "unknown_operation"),
        ("retract", {"json": {"id": "obs-1"}}, 404, "not_found"),
    ],
    ids=range(8),
)
async def test_an_error_has_a_status_and_a_code(http, board, operation, options, status, code):
    reply = await http.post(operation, **options)
    assert (reply.status_code, reply.json()["error"]["data"]["code"]) == (status, code)
    assert (await board.summary()).seq == 0


async def data_of(lines, count):
    found = []
    with anyio.fail_after(60):
        while len(found) < count:
            if (line := await anext(lines)).startswith("data: "):
                found.append(json.loads(line.removeprefix("data: ")))
    return found


async def test_the_stream_resumes_by_last_event_id(http, board):
    query = {"types": ["observation.*"], "attribute": "v"}
    async with http.stream("GET", "events", params=query) as stream:
        await board.observe("s", "other", 0)
        await board.observe("s", "v", "one\n\ndata: forged")
        (first,) = await data_of(stream.aiter_lines(), 1)
    await board.observe("t", "v", 2)
    await board.observe("u", "v", 3)
    resume = {"Last-Event-ID": first["cursor"]}
    async with http.stream("GET", "events", params={**query, "after": 0}, headers=resume) as stream:
        rest = await data_of(stream.aiter_lines(), 2)
    assert [event["value"] for event in (first, *rest)] == ["one\n\ndata: forged", 2, 3]
    assert (await http.get("events", headers={"Last-Event-ID": "99"})).status_code == 410


async def test_revoking_a_token_ends_its_stream(http, board):
    token = await board.create_token(board.name, role="viewer")
    headers = {"Authorization": f"Bearer {token.secret}"}
    async with http.stream("GET", "events", headers=headers) as stream:
        await board.revoke_token(token.id)
        (last,) = await data_of(stream.aiter_lines(), 1)
    assert last["error"]["data"]["code"] == "unauthorized"


async def test_a_worker_and_its_lease_may_be_uuids(http, board):
    worker, lease = str(uuid.uuid4()), str(uuid.uuid4())
    trigger = {"handler": "h", "conditions": [{"type": "observation.added"}], "own_writes": True}
    await http.post("register", json={"triggers": [trigger]})
    await board.observe("s", "a", 1)
    taken = await http.post("take_tasks", json={"worker": worker, "lease": lease})
    (task,) = taken.json()["tasks"]
    await http.post("end_task", json={"id": task["id"], "lease": lease, "outcome": "done"})
    assert (await board.task(task["id"])).state == "done"
    assert (await http.post("leave", json={"worker": "two words"})).status_code == 422
