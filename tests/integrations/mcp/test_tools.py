# ruff: noqa: E402
import json
import subprocess
import sys
from contextlib import asynccontextmanager

import anyio
import httpx
import pytest

from tests.integrations.needs import needs

needs("mcp.server.context")

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from blackboard import Agent
from tests.waits import listed

TOPIC = {"subject": "tests/test_auth.py", "attribute": "root_cause"}
LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


class ToolCaller:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def error(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text


@asynccontextmanager
async def on_stdio(env, *arguments):
    command = ["-m", "blackboard", "mcp", *arguments]
    async with Client(StdioServerParameters(command=sys.executable, args=command, env=env)) as c:
        yield ToolCaller(c)


@pytest.fixture
def on_http(server, board):
    @asynccontextmanager
    async def opened(name=None, token=None, mode="auto"):
        headers = {"Authorization": f"Bearer {token or server.token}"}
        headers |= {"Blackboard-Name": name} if name else {}
        async with httpx2.AsyncClient(headers=headers, timeout=60) as http:
            transport = streamable_http_client(f"{server.url}/mcp/{board.name}", http_client=http)
            async with Client(transport, mode=mode) as client:
                yield ToolCaller(client)

    return opened


async def test_two_coding_agents_share_findings_and_claims(server, board, on_http):
    async with (
        on_stdio(server.env, "--name", "claude", "--board", board.name) as claude,
        on_http("cursor", mode="legacy") as cursor,
    ):
        mine = await claude("claim", keys=["auth.py", "db.py"])
        assert (await cursor("claim", keys=["auth.py", "db.py"]))["key"] == "db.py"
        assert (await cursor("claim", keys=["auth.py"]))["key"] is None
        assert "LeaseLost" in await cursor.error("update_claim", **mine, action="done")
        await claude("update_claim", **mine, action="renew")
        await claude("update_claim", **mine, action="done", result="fixed")
        assert (await cursor("claims", state="done"))["claims"] == [
            {"key": "auth.py", "state": "done", "source": "claude", "result": "fixed"}
        ]

        start = (await claude("subscribe", timeout=0.01))["cursor"]
        await claude("observe", **TOPIC, value="clock skew", confidence=0.8, note="exp is past")
        await cursor("observe", **TOPIC, value="stale key", confidence=0.8)
        assert [c["subject"] for c in (await cursor("conflicts"))["conflicts"]] == [
            TOPIC["subject"]
        ]
        await cursor("observe", **TOPIC, value="Clock skew", confidence=0.8, origin="ntpq")
        received = await claude("subscribe", types=["finding.promoted"], after=start)
        assert [event["value"] for event in received["events"]] == ["clock skew"]
        best = (await cursor("topic", **TOPIC))["findings"][0]
        assert (best["status"], best["sources"]) == ("promoted", ["claude", "cursor"])
        assert best["observations"][0]["note"] == "exp is past"
        assert (await claude("findings"))["findings"][0]["value"] == "clock skew"


async def test_every_tool_is_described_in_few_words(on_http):
    async with on_http("a") as tools:
        described = (await tools.client.list_tools()).tools
    wanted = (
        "observe topic conflicts ask claim remember recall feedback forget checkpoint subscribe"
    )
    assert {tool.name for tool in described} >= set(wanted.split())
    assert all(len(tool.description) > 40 for tool in described)
    (observe,) = (tool for tool in described if tool.name == "observe")
    assert observe.input_schema["properties"]["note"]["description"] == "Your reasoning."
    assert [tool.name for tool in described if tool.annotations.destructive_hint] == ["forget"]
    assert sum(len(tool.model_dump_json(exclude_none=True)) for tool in described) < 18_000


async def test_lists_objects_questions_and_abstentions_reach_the_board(on_http, board):
    for name in "ab":
        async with on_http(name) as tools:
            items = await tools("observe_set", **TOPIC, items=[*range(8), name])
            fields = await tools("observe_fields", subject="d", attribute="bill", fields={"sum": 3})
            await tools("abstain", subject="d", attribute="payer")
            await tools("observe", subject="d", attribute="due", value="May", question="When?")
    assert [each["status"] for each in items["findings"]] == ["promoted"] * 8 + ["candidate"] * 2
    assert fields == {"promoted": {"sum": 3}}
    assert len((await board.topic("d", "payer")).abstentions) == 2
    assert (await board.topic("d", "due")).question == "When?"


async def test_a_model_can_rest_what_it_writes_on_a_finding(on_http, board):
    await board.make_ruling(**TOPIC, value="dns", reason="r")
    async with on_http("a") as tools:
        given = [(await tools("topic", **TOPIC))["findings"][0]["id"]]
        await tools("observe", subject="d", attribute="fix", value="fail over", given=given)
        await tools("observe_set", subject="d", attribute="hosts", items=["ns1"], given=given)
        await tools("observe_fields", subject="d", attribute="plan", fields={"a": 1}, given=given)
        await tools("remember", text="Resolvers are fragile", given=given)
    assert len([each async for each in board.dependants(given[0])]) == 3
    assert [memory.given async for memory in board.memories()] == [given]


async def test_values_arrive_exactly(on_http, board):
    values = ["123", "null", '{"a": 1}', 2**64, 0.1 + 0.2, [], {}, "", None, False, "a\0😀"]
    async with on_http("a") as tools:
        for at, value in enumerate(values):
            answer = await tools("observe", subject=f"s{at}", attribute="x", value=value)
            assert answer["findings"][0]["value"] == value
    assert [o.value for o in await listed(board.observations())] == values


async def test_memory_is_kept_found_and_erased_and_long_text_is_clipped(on_http):
    async with on_http("a") as a, on_http("b") as b:
        kept = await a("remember", text="Run migrations before the tests. " * 500, key="setup")
        await a("remember", text="The migrations password is in the vault", namespace="private/a")
        (hit,) = (await b("recall", query="migrations"))["hits"]
        assert (hit["id"], hit["source"]) == (kept["id"], "a")
        assert len(hit["text"]) < 2100
        assert hit["text"].endswith("more characters]")
        await b("feedback", id=hit["id"], helpful=True)
        assert "Forbidden" in await b.error("forget", id=hit["id"])
        assert "InvalidInput" in await a.error("forget", namespace="a")
        assert (await a("forget", key="setup"))["memories"] == 1
        assert (await b("recall", query="migrations"))["hits"] == []


async def test_a_later_session_reads_the_checkpoint(on_http):
    async with on_http("a") as tools:
        assert (await tools("checkpoint", run="port"))["version"] == 0
        await tools("checkpoint", run="port", goal="Port auth", decisions={"db": "postgres"})
        await tools("checkpoint", run="port", stage="tests", pending=["login"])
    async with on_http("a") as tools:
        last = await tools("checkpoint", run="port")
        assert (last["goal"], last["stage"], last["pending"]) == ("Port auth", "tests", ["login"])
        changed = await tools.error("checkpoint", run="port", decisions={"db": "mysql"})
        assert "DecisionChanged" in changed
    async with on_http("b") as tools:
        assert 'belongs to "a"' in await tools.error("checkpoint", run="port")
        assert 'belongs to "a"' in await tools.error("checkpoint", run="port", stage="mine")


async def test_ask_returns_a_registered_agents_opinion(on_http, agent_options):
    expert = Agent("expert", **agent_options)

    @expert.answers("root_cause")
    async def opinion(task):
        await task.board.observe(**TOPIC, value="clock skew", confidence=0.8)

    async with expert.running(), on_http("a") as tools:
        await tools("observe", **TOPIC, value="clock skew", confidence=0.8)
        assert (await tools("ask", **TOPIC))["findings"][0]["status"] == "promoted"


async def test_subscribe_waits_and_misses_nothing(on_http, team):
    async with on_http("listener") as tools:
        answer, received = await tools("subscribe", timeout=0.01), []

        async def write():
            for number in range(7):
                await team["a"].observe("s", "n", number)

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(write)
            while len(received) < 7:
                answer = await tools("subscribe", source="a", after=answer["cursor"], limit=3)
                received += [event["value"] for event in answer["events"]]
    assert received == list(range(7))


async def test_bad_calls_are_explained_and_tools_have_only_an_agents_rights(on_http, board):
    async with on_http() as tools:
        assert "confidence" in await tools.error("observe", **TOPIC, value=1, confidence=1.5)
        assert "subjet" in await tools.error("findings", subjet="x")
        assert "observe" in await tools.error("look")
        assert "Forbidden" in await tools.error("remember", text="x", namespace="other")
    viewer = await board.create_token("guest", role="viewer")
    async with on_http(token=viewer.secret) as tools:
        assert "Forbidden" in await tools.error("observe", **TOPIC, value=1)
        assert await tools("findings") == {"findings": []}


async def test_http_checks_the_token_the_board_and_the_origin(server, board):
    token = await board.create_token("coder", boards=[board.name])

    def status(path=board.name, method="POST", secret=token.secret, **headers):
        headers |= {"Accept": "application/json, text/event-stream"}
        headers |= {"Authorization": f"Bearer {secret}"} if secret else {}
        url = f"{server.url}/mcp/{path}"
        return httpx.request(method, url, json=LIST, headers=headers, timeout=60).status_code

    assert status() == status(Origin=server.url) == 200
    assert status(secret=None) == status(secret="bb_wrong") == 401
    assert status("another") == status(Origin="https://elsewhere.example") == 403
    assert status(**{"Blackboard-Name": "other"}) == 403
    assert status(method="GET") == 405
    await board.revoke_token(token.id)
    assert status() == 401


async def test_stdio_may_start_before_the_server(server, board, tmp_path):
    data = tmp_path / "data"
    async with on_stdio({}, "--name", "a", "--board", board.name, "--data", str(data)) as tools:
        assert "blackboard serve" in await tools.error("findings")
        data.symlink_to(server.folder)
        assert await tools("findings") == {"findings": []}


def test_stdio_refuses_a_wrong_token_at_once(server):
    command = [sys.executable, "-m", "blackboard", "mcp", "--name", "a", "--token", "bb_wrong"]
    result = subprocess.run(command, env=server.env, capture_output=True, text=True, input="")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("Unauthorized")


async def test_arguments_are_taken_as_clients_really_send_them(on_http, board):
    async with on_http("a") as tools:
        loose = {"confidence": "0.8", "note": "", "cites": None, "refutes": "null"}
        await tools("observe", **TOPIC, value="[1]", evidence='["a.py", "b.py"]', **loose)
        await tools("observe", subject=42, attribute="x", value=None, evidence="[1] the log")
        assert (await tools("claim", keys="job-1", lease=None))["key"] == "job-1"
        await tools("checkpoint", run="port", decisions='{"db": "postgres"}', goal="", revise="")
        assert (await tools("checkpoint", run="port"))["decisions"] == {"db": "postgres"}
        assert len((await tools("findings", subject="", limit=None))["findings"]) == 2
        assert "keys" in await tools.error("claim", keys="")
    first, second = await listed(board.observations())
    assert (first.value, first.evidence, first.confidence) == ("[1]", ["a.py", "b.py"], 0.8)
    assert (second.subject, second.value, second.evidence) == ("42", None, ["[1] the log"])


async def read_all(tools, **what):
    text, offset = "", 0
    while offset is not None:
        page = await tools("read", **what, offset=offset)
        assert len(json.dumps(page, ensure_ascii=False)) <= 16_000
        text, offset = text + page["text"], page.get("next_offset")
    return text


async def test_whatever_is_cut_can_be_read_in_full(on_http):
    long = 'a "quoted" line\n' * 2000 + "end"
    async with on_http("a") as a, on_http("b") as b:
        observed = await a("observe", **TOPIC, value=long)
        assert "read tool" in observed["cut"]
        assert json.loads(await read_all(b, id=observed["id"]))["value"] == long
        assert json.loads(await read_all(b, **TOPIC))[0]["value"] == long
        secret = await a("remember", text="mine", namespace="private/a")
        assert await read_all(b, id=(await a("remember", text=long))["id"]) == long
        assert "NotFound" in await b.error("read", id=secret["id"])
        await a("update_claim", **await a("claim", keys=["k"]), action="done", result=long)
        assert await read_all(b, claim="k") == long
        await a("checkpoint", run="job", state=long, stage="two")
        last = await a("checkpoint", run="job")
        assert (last["stage"], "cut" in last) == ("two", True)
        assert json.loads(await read_all(a, run="job"))["state"] == long
        assert "Forbidden" in await b.error("read", run="job")


async def test_an_answer_keeps_to_its_budget_and_says_where_to_go_on(on_http, team):
    await team["a"].remember_many({"text": f"deploy {n} " + "word " * 600} for n in range(30))
    async with on_http("b") as tools:
        ids = []
        while len(ids) < 30:
            answer = await tools("recall", query="deploy", k=30, offset=len(ids))
            assert len(json.dumps(answer)) <= 16_000
            ids += [hit["id"] for hit in answer["hits"]]
            assert (f"offset={len(ids)}." in answer.get("more", "")) == (len(ids) < 30)
        assert len(set(ids)) == 30
        events = await tools("subscribe", after="oldest", limit=100)
        assert len(json.dumps(events)) <= 16_000


async def test_claims_know_paths_and_their_owners(on_http):
    async with on_http("a") as a, on_http("b") as b:
        await a("claim", keys=["src/auth/", "README.md"], all=True)
        assert (await b("claim", keys=["./src/auth/login.py", "README.md"]))["key"] is None
        wrong = await a.error("update_claim", key="README.md", id="claim-1", action="release")
        assert "no claim" in wrong
        assert all("id" not in each for each in (await b("claims"))["claims"])
        mine = {"key": "src/auth/", "id": (await a("claims"))["claims"][0]["id"]}
        await a("update_claim", **mine, action="done")
        assert "reopen" in await a.error("update_claim", **mine, action="release")
        await a("update_claim", **mine, action="reopen")
        assert (await b("claim", keys=["src/auth", "README.md"], all=True))["key"] == "src/auth"


async def test_observe_names_the_topics_that_look_alike(board, team, on_http):
    await team["a"].observe("Checkout service", "root cause", "dns")
    await board.settle()
    async with on_http("model") as call:
        answer = await call("observe", subject="checkout-svc", attribute="Root_Cause", value="dns")
    assert answer["similar_topics"] == [{"subject": "Checkout service", "attribute": "root cause"}]
