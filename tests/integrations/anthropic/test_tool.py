# ruff: noqa: E402
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.integrations.needs import needs

needs("anthropic")

import httpx2
from anthropic import Anthropic
from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool

from blackboard import connect
from blackboard.integrations.anthropic import AsyncBlackboardMemoryTool, BlackboardMemoryTool
from tests.waits import listed

NOTES = "/memories/team/notes.md"


@pytest.fixture
def tool(agent_options):
    with BlackboardMemoryTool(**agent_options, name="claude") as tool:
        yield tool


def do(tool, command, path=None, **fields):
    return tool.call({"command": command, **({"path": path} if path else {}), **fields})


async def test_every_command_behaves_like_the_sdks_file_system_tool(tool, tmp_path):
    script = [
        ("create", NOTES, {"file_text": "one\ntwo\r\ntwo 😀\n"}),
        ("create", NOTES, {"file_text": "again"}),
        ("create", NOTES + "/under", {"file_text": "x"}),
        ("create", "/memories/team", {"file_text": "x"}),
        ("create", "/memories/empty", {"file_text": ""}),
        ("insert", "/memories/empty", {"insert_line": 0, "insert_text": " "}),
        ("str_replace", NOTES, {"old_str": "two", "new_str": "2"}),
        ("str_replace", NOTES, {"old_str": "three", "new_str": "3"}),
        ("str_replace", NOTES, {"old_str": "one", "new_str": "1\n\\1"}),
        ("insert", NOTES, {"insert_line": 1, "insert_text": "between\n"}),
        ("insert", NOTES, {"insert_line": 99, "insert_text": "late"}),
        ("view", NOTES, {"view_range": [2, -1]}),
        ("rename", None, {"old_path": NOTES, "new_path": "/memories/empty"}),
        ("rename", None, {"old_path": "/memories/team", "new_path": "/memories/team/in"}),
        ("rename", None, {"old_path": "/memories/team", "new_path": "/memories/old/team"}),
        ("view", NOTES, {}),
        ("view", "/memories/old/team/notes.md", {}),
        ("view", "/memories/empty", {}),
        ("delete", "/memories/ol", {}),
        ("delete", "/memories/old", {}),
        ("view", "/memories/old/team/notes.md", {}),
        ("delete", "/memories", {}),
    ]

    def outcome(tool, command, path, fields):
        try:
            answer = do(tool, command, path, **fields)
        except ToolError:
            return "refused"
        return answer if command == "view" else "done"

    peer = BetaLocalFilesystemMemoryTool(str(tmp_path))
    for step in script:
        assert outcome(tool, *step) == outcome(peer, *step), step


async def test_a_directory_shows_two_levels(tool):
    for path in ("a.md", "d/b.md", "d/e/c.md", ".hidden"):
        do(tool, "create", f"/memories/{path}", file_text="12345")
    assert do(tool, "view", "/memories/").split("\n")[1:] == [
        "20B\t/memories",
        "5B\t/memories/a.md",
        "10B\t/memories/d/",
        "5B\t/memories/d/b.md",
        "5B\t/memories/d/e/",
    ]


async def test_no_path_leaves_memories(tool, board):
    do(tool, "create", NOTES, file_text="kept")
    outside = ["/other/x", "memories/x", "/memories2/x", "/memories/../x", "/memories/a/../../x"]
    outside += [
        "/memories/%2e%2e/x",
        "/memories/%252e%252e%252fx",
        "/memories/..\\x",
        "/memories/\0",
    ]
    edit = {"file_text": "x", "old_str": "a", "new_str": "b", "insert_line": 0, "insert_text": "x"}
    for path in outside:
        calls = [(c, {"path": path, **edit}) for c in ("view", "create", "str_replace", "insert")]
        calls += [("delete", {"path": path}), ("rename", {"old_path": NOTES, "new_path": path})]
        for command, fields in [*calls, ("rename", {"old_path": path, "new_path": "/memories/x"})]:
            with pytest.raises(ToolError, match="not inside /memories"):
                do(tool, command, **fields)
    assert [memory.key for memory in await listed(board.memories())] == [NOTES]


async def test_a_malformed_command_names_its_field(tool):
    with pytest.raises(ToolError, match="file_text is required"):
        do(tool, "create", NOTES)
    with pytest.raises(ToolError, match="insert_line"):
        do(tool, "insert", NOTES, insert_line="top", insert_text="x")


async def test_concurrent_edits_are_all_kept(tool):
    do(tool, "create", NOTES, file_text="")
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(lambda n: do(tool, "insert", NOTES, insert_line=0, insert_text=n), "abcdefgh")
        )
    lines = do(tool, "view", NOTES).split("\n")[1:-1]
    assert sorted(line[-1] for line in lines) == list("abcdefgh")


async def test_files_are_recalled_and_clearing_erases_their_history(agent_options, board):
    async with AsyncBlackboardMemoryTool(**agent_options, name="claude") as tool:
        await do(tool, "create", NOTES, file_text="Deploys are on Monday")
        await do(tool, "str_replace", NOTES, old_str="Monday", new_str="Tuesday")
        async with connect(**agent_options, name="claude") as own:
            assert [hit.text for hit in await own.recall("deploys")] == ["Deploys are on Tuesday"]
        await tool.clear_all_memory()
    assert await listed(board.memories(history=True)) == []


async def test_the_sdks_runner_drives_it_and_shows_the_model_its_errors(tool):
    inputs = [
        {"command": "create", "path": NOTES, "file_text": "Ann likes tea"},
        {"command": "view", "path": "/other"},
        {"command": "view", "path": NOTES},
    ]
    sent = []

    def scripted(request):
        sent.append(json.loads(request.content))
        turn = len(sent) - 1
        use = {"type": "tool_use", "id": f"use-{turn}", "name": "memory"}
        content = [use | {"input": given} for given in inputs[turn : turn + 1]]
        message = {"id": "m", "type": "message", "role": "assistant", "model": "scripted"}
        ending = {"stop_reason": "tool_use" if content else "end_turn", "usage": {}}
        return httpx2.Response(200, json=message | ending | {"content": content})

    http = httpx2.Client(transport=httpx2.MockTransport(scripted))
    client = Anthropic(api_key="unused", base_url="http://127.0.0.1:1", http_client=http)
    client.beta.messages.tool_runner(
        model="scripted", max_tokens=9, tools=[tool], messages=[{"role": "user", "content": "Hi"}]
    ).until_done()
    results = [request["messages"][-1]["content"][0] for request in sent[1:]]
    assert sent[0]["tools"] == [{"type": "memory_20250818", "name": "memory"}]
    assert [bool(result.get("is_error")) for result in results] == [False, True, False]
    assert "Ann likes tea" in results[2]["content"]


@pytest.mark.parametrize("line", ["A note that is worth keeping.\n", "one long line "])
async def test_a_long_file_is_viewed_in_pages_that_hold_all_of_it(tool, line):
    content = line * 4000 + "the end"
    do(tool, "create", NOTES, file_text=content)
    wanted, seen = {}, ""
    while True:
        view = do(tool, "view", NOTES, **wanted)
        assert len(view) <= 16_000
        seen += "".join(re.findall(r"(?m)^ *\d+\t(.*)$", view))
        if not (more := re.search(r"view_range (\[\d+, \d+\])", view)):
            break
        wanted = {"view_range": json.loads(more[1])}
    assert seen == content.replace("\n", "")
    edited = do(tool, "str_replace", NOTES, old_str="the end", new_str="THE END")
    assert "THE END" in edited
    assert len(edited) <= 16_000
