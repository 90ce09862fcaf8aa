"""`blackboard mcp`."""

from dataclasses import replace

import click

from blackboard.cli import output
from blackboard.cli.decorators import AS_OPERATOR, Target, command
from blackboard.cli.startup import importing
from blackboard.model.errors import Unavailable


@command(shared=AS_OPERATOR)
@click.option(
    "--name",
    metavar="AGENT",
    required=True,
    help="The agent that the tools act as. Give each coding agent its own.",
)
async def mcp(target: Target, name: str) -> None:
    """Serve the board as MCP tools on standard input and output.

    Your editor or coding agent starts this command. The tools have an agent's permissions.
    """
    with importing():
        from blackboard.integrations.mcp import serve_stdio

    agent = replace(target, name=name)
    try:
        async with agent.connect():
            pass
    except Unavailable as error:
        # An editor often starts before the server does. Each tool call tries again.
        output.notice(f"Warning: {error}")
    await serve_stdio(agent.connect)
