"""`blackboard agents`, `breakers` and `claims`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

import click

from blackboard.cli import output
from blackboard.cli.declare import AS_OPERATOR, board_command, group, json_option
from blackboard.cli.output import Styled

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.dispatch import AgentInfo, TaskState

agents = group("Agents", "agents", "List agents with their queues, or remove one.", default="list")


def _tasks_in(state: TaskState) -> Callable[[AgentInfo], Styled]:
    def cell(agent: AgentInfo) -> Styled:
        number = agent.tasks.get(state, 0)
        return Styled(number, output.state(state).style if number else "dim")

    return cell


_STATES: tuple[TaskState, ...] = ("ready", "running", "waiting", "parked", "dead", "done")
AGENT_COLUMNS: dict[str, Callable[[AgentInfo], Any]] = {
    "agent": lambda agent: agent.name,
    "processes": lambda agent: agent.processes or Styled(output.Number("away"), "dim"),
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


@board_command("Agents")
@json_option
async def breakers(board: Board, as_json: bool) -> None:
    """List the breakers that are holding work back."""
    await output.listing(
        board.breakers(),
        {
            "kind": lambda breaker: breaker.kind,
            "state": lambda breaker: output.state(breaker.state),
            "agent": lambda breaker: breaker.agent,
            "chain": lambda breaker: breaker.chain,
            "tasks": lambda breaker: breaker.tasks,
            "opened": lambda breaker: breaker.opened,
            "until": lambda breaker: breaker.until,
            "why": lambda breaker: breaker.why,
        },
        as_json=as_json,
        empty="No breaker is open.",
    )


@board_command("Agents")
@click.option("--state", type=click.Choice(["held", "expired", "done"]))
@click.option("--source", help="Only this agent's.")
@json_option
async def claims(
    board: Board,
    state: Literal["held", "expired", "done"] | None,
    source: str | None,
    as_json: bool,
) -> None:
    """List the pieces of work that agents have claimed."""
    await output.listing(
        board.claims(state=state, source=source),
        {
            "key": lambda claim: claim.key,
            "source": lambda claim: claim.source,
            "state": lambda claim: output.state(claim.state),
            "until": lambda claim: claim.until,
            "result": lambda claim: None if claim.result is None else output.value(claim.result),
        },
        as_json=as_json,
        empty="No claims.",
    )
