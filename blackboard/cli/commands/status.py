"""`blackboard status`."""

from __future__ import annotations

import sys
from collections import Counter
from typing import TYPE_CHECKING

import click

from blackboard.cli import output
from blackboard.cli.commands.agents import AGENT_COLUMNS
from blackboard.cli.decorators import board_command, json_option
from blackboard.cli.output import Styled, count
from blackboard.model.errors import BlackboardError, Forbidden, NotSettled, UnknownOperation

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.dispatch import AgentInfo, Breaker

_CONTROLLER_TIMEOUT = 2
_INDEX_TIMEOUT = 15
_MAX_CONFLICTS_COUNTED = 200
_MAX_BREAKERS_SHOWN = 5
_MAX_ATTRIBUTES_SHOWN = 5


@board_command()
@click.option("--check", is_flag=True, help="Exit with 1 if anything needs attention.")
@json_option
async def status(board: Board, check: bool, as_json: bool) -> None:
    """Show a board's health at a glance, and what needs attention."""
    keeps_up = await _controller_keeps_up(board)
    summary = await board.summary()
    agents = [agent async for agent in board.agents()]
    breakers = [breaker async for breaker in board.breakers()]
    tasks: Counter[str] = Counter()
    for agent in agents:
        tasks.update(agent.tasks)
    problems = [*summary.problems, *_problems(agents, breakers, tasks)]
    if await _has_held_work(board):
        problems.append("Work from a restore waits for an operator: see blackboard held")
    problems += await _missing_rules(board)
    if not keeps_up:
        behind = count(summary.behind, "event")
        problems.insert(
            0, f"The controller is {behind} behind. If that lasts, see the server's log."
        )
    if problem := await server_problem(board):
        problems.insert(0, problem)
    conflicts = await _count_conflicts(board) if keeps_up else None
    model, recall = await _recall_status(board)
    if as_json:
        output.json_line(
            {
                **summary.model_dump(),
                "agents": len(agents),
                "processes": sum(agent.processes for agent in agents),
                "tasks": tasks,
                "breakers": len(breakers),
                "conflicts": conflicts,
                "embedding_model": model,
                "recall": recall,
                "problems": problems,
            }
        )
    else:
        verdict = (
            Styled("needs attention", "bold yellow") if problems else Styled("healthy", "green")
        )
        output.fields(
            {
                "board": board.name,
                "health": verdict,
                "server": f"Blackboard {board._connection.welcome.version}",
                "log": f"{count(summary.seq, 'event')}, about {output.size(summary.bytes)}",
                "conflicts": f"{conflicts} or more"
                if conflicts == _MAX_CONFLICTS_COUNTED
                else conflicts,
                "recall": recall,
            }
        )
        if agents:
            output.line()
            await output.listing(agents, AGENT_COLUMNS)
        if problems:
            output.line()
        for problem in problems:
            output.line(Styled("! ", "bold yellow"), problem)
    if check and problems:
        sys.exit(1)


async def server_problem(board: Board) -> str | None:
    from blackboard.model.operations.health import ReadHealth

    try:
        return (await board._call(ReadHealth())).problem
    except UnknownOperation:  # The server is older than this command.
        return None


async def _controller_keeps_up(board: Board) -> bool:
    """Whether it reaches the current end of the log soon. On a busy board it is never idle."""
    goal = (await board.summary()).seq
    try:
        await board.settle(_CONTROLLER_TIMEOUT, tasks=False)
    except NotSettled:
        now = await board.summary()
        return now.seq - now.behind >= goal
    return True


async def _recall_status(board: Board) -> tuple[str | None, str]:
    """The embedding model and a description. An index error must not hide the other status."""
    import anyio

    with anyio.move_on_after(_INDEX_TIMEOUT):
        try:
            state = await board.memory_status()
        except BlackboardError as error:
            return None, error.message
        return state.model, state.note
    return None, "The search index is still loading."


async def _has_held_work(board: Board) -> bool:
    try:
        return await anext(board.held_work(), None) is not None
    except Forbidden:
        return False


async def _missing_rules(board: Board) -> list[str]:
    from blackboard.model.topics.why import rule_advice

    return [
        f'On {count(each.topics, "topic")} of "{each.attribute}" the values all differ but look '
        f"alike, so nothing is promoted. {rule_advice(each.attribute)}"
        for each in (await board.missing_rules())[:_MAX_ATTRIBUTES_SHOWN]
    ]


async def _count_conflicts(board: Board) -> int:
    counted = 0
    async for _ in board.conflicts():
        counted += 1
        if counted == _MAX_CONFLICTS_COUNTED:
            break
    return counted


def _problems(agents: list[AgentInfo], breakers: list[Breaker], tasks: Counter[str]) -> list[str]:
    problems = [
        f'The {breaker.kind} breaker blocks "{breaker.agent}"'
        f"{f' in {breaker.chain}' if breaker.chain else ''}. {breaker.why}"
        for breaker in breakers[:_MAX_BREAKERS_SHOWN]
    ]
    if more := len(breakers) - len(problems):
        problems.append(f"{count(more, 'more breaker is', 'more breakers are')} open.")
    for state in ("parked", "dead"):
        if tasks[state]:
            stopped = count(tasks[state], "task is", "tasks are")
            problems.append(f"{stopped} {state}: see blackboard tasks --state {state}")
    problems += [
        f'"{agent.name}" is away, with {count(ready, "task")} ready. Start it with blackboard run.'
        for agent in agents
        if not agent.processes and (ready := agent.tasks.get("ready", 0))
    ]
    return problems
