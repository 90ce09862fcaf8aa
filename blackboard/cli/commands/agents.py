"""`blackboard run`, `agents` and `breakers`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import output
from blackboard.cli.decorators import (
    AS_OPERATOR,
    CommandGroup,
    Target,
    board_command,
    command,
    json_option,
)
from blackboard.cli.output import Styled
from blackboard.cli.startup import importing

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.dispatch import AgentInfo, TaskState

agents = CommandGroup("agents", "List agents with their queues, or remove one.", default="list")


def _tasks_in(state: TaskState) -> Callable[[AgentInfo], Styled]:
    def cell(agent: AgentInfo) -> Styled:
        number = agent.tasks.get(state, 0)
        return Styled(number, output.state(state).style if number else "dim")

    return cell


_STATES: tuple[TaskState, ...] = ("ready", "running", "waiting", "parked", "dead", "done")
AGENT_COLUMNS: dict[str, Callable[[AgentInfo], Any]] = {
    "agent": lambda agent: agent.name,
    "processes": lambda agent: agent.processes or Styled(output.NumericText("away"), "dim"),
    **{state: _tasks_in(state) for state in _STATES},
    "breaker": lambda agent: output.state(None if agent.breaker == "closed" else agent.breaker),
}


@board_command(agents, "list")
@json_option
async def list_agents(board: Board, as_json: bool) -> None:
    """List the agents that have stored triggers. (The default.)"""
    await output.listing(
        board.agents(),
        {**AGENT_COLUMNS, "handlers": lambda agent: sorted({t.handler for t in agent.triggers})},
        as_json=as_json,
        empty='No agents. Start some with "blackboard run FILE".',
    )


@board_command(agents, shared=AS_OPERATOR)
@click.argument("name")
async def remove(board: Board, name: str) -> None:
    """Remove an agent's triggers, and discard its unfinished tasks."""
    await board.remove_agent(name)
    output.line(f'Removed "{name}".')


@board_command()
@json_option
async def breakers(board: Board, as_json: bool) -> None:
    """List the breakers that are blocking tasks."""
    await output.listing(
        board.breakers(),
        {
            "kind": lambda breaker: breaker.kind,
            "state": lambda breaker: output.state(breaker.state),
            **output.attributes("agent", "chain", "tasks", "opened", "until", "why"),
        },
        as_json=as_json,
        empty="No breaker is open.",
    )


@command(shared=AS_OPERATOR)
@click.argument("paths", metavar="FILE_OR_MODULE...", nargs=-1, required=True)
@click.option(
    "--agent", "names", multiple=True, metavar="NAME", help="Run only this agent. May be repeated."
)
def run(target: Target, paths: tuple[str, ...], names: tuple[str, ...]) -> None:
    """Run the agents that a Python file or module defines.

    Ctrl-C or SIGTERM lets running tasks finish, or requeues them. --board moves every agent
    to that board.
    """
    with importing():
        import anyio

        from blackboard.cli.agent_loader import load_agents
        from blackboard.client.agents.agent import serve

    target.export()
    agents = load_agents(paths, names)
    output.log_to_stderr()

    def ready() -> None:
        for agent in agents:
            output.line(f'Running "{agent.name}" on the board "{target.board or agent.board}".')

    anyio.run(serve, agents, ready, target.board)
