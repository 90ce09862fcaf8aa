# ruff: noqa: E402
import json
import subprocess
import sys
from pathlib import Path

from tests.integrations.needs import needs

needs("agents")

from agents.mcp import MCPServerStdio
from agents.testing import ScriptedModel, assistant_message, function_call

import blackboard
from agents import Agent, Runner
from blackboard.integrations.mcp import task_meta
from tests.waits import eventually, listed


def test_our_agents_folder_does_not_hide_the_sdk_even_in_the_checkout():
    code = "import importlib.util, blackboard; print(importlib.util.find_spec('agents').origin)"
    found = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2])
    assert Path(found.decode().strip()).with_name("function_schema.py").exists()


async def test_models_that_answer_each_other_through_mcp_are_parked(server, board, agent_options):
    """One server is told each call's task, though it has another name. The other finds its own."""
    runs = []

    def tools_of(name, **options):
        arguments = ["-m", "blackboard", "mcp", "--name", name, "--board", board.name]
        command = {"command": sys.executable, "args": arguments, "env": server.env}
        return MCPServerStdio(command, client_session_timeout_seconds=60, **options)

    def worker(name, tools, hears, says):
        agent = blackboard.Agent(name, **agent_options)

        @agent.on("observation.added", attribute=hears)
        async def answer(task):
            runs.append(name)
            reply = {"subject": "plan", "attribute": says, "value": len(runs)}
            model = ScriptedModel(
                [[function_call("observe", reply, call_id="1")], [assistant_message("Done.")]]
            )
            await Runner.run(Agent(name=name, model=model, mcp_servers=[tools]), "Reply.")

        return agent.running()

    async with (
        tools_of("writer") as writing,
        tools_of("critic-tools", tool_meta_resolver=task_meta) as criticising,
        worker("writer", writing, "review", "draft"),
        worker("critic", criticising, "draft", "review"),
    ):
        await board.observe("plan", "review", 0)

        async def stopped():
            assert len(runs) <= 6
            return await listed(board.tasks("parked"))

        (parked,) = await eventually(stopped)
        assert parked.cycle == ["writer", "critic", "writer"]

        # The SDK's default is to give up on a call after 5 s.
        tools = {tool.name: tool for tool in await writing.list_tools()}
        assert tools["subscribe"].input_schema["properties"]["timeout"]["default"] < 4
        waited = await writing.call_tool("subscribe", {"types": ["ruling.made"]})
        assert json.loads(waited.content[0].text)["events"] == []
