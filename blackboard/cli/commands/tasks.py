"""`blackboard tasks`: list, show, retry and discard."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import output
from blackboard.cli.decorators import CommandGroup, board_command, json_option
from blackboard.cli.output import Styled

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.dispatch import Cause, TaskInfo, TaskState
    from blackboard.model.events import Event

tasks = CommandGroup("tasks", "List tasks; show, retry or discard them.", default="list")

_STATES = ("ready", "running", "waiting", "done", "parked", "dead")
_agent_filter = click.option("--agent", help="Only this agent's.")


@board_command(tasks, "list")
@click.option("--state", type=click.Choice(_STATES))
@_agent_filter
@json_option
async def list_tasks(
    board: Board, state: TaskState | None, agent: str | None, as_json: bool
) -> None:
    """List tasks. (The default.)"""
    await output.listing(
        board.tasks(state, agent),
        {
            **output.attributes("id", "agent"),
            "state": lambda task: output.state(task.state),
            "attempt": lambda task: task.attempt,
            "woken by": lambda task: _cause(task.event),
            "why": _why,
        },
        as_json=as_json,
        empty=f"No {state} tasks." if state else "No tasks.",
    )


def _cause(event: Event | Cause | None) -> str:
    return " ".join(filter(None, (event.type, event.subject, event.attribute))) if event else ""


def _why(task: TaskInfo) -> str | None:
    if task.cycle:
        return "a loop: " + " → ".join(task.cycle)
    if task.error and task.state != "done":
        return task.error.strip().rpartition("\n")[2]
    return task.reason


@board_command(tasks)
@click.argument("id")
@json_option
async def show(board: Board, id: str, as_json: bool) -> None:
    """Show a task, with its traceback or the events that caused it."""
    task = await board.task(id)
    if as_json:
        output.json_line(task)
        return
    output.fields(
        {
            "task": task.id,
            "state": output.state(task.state),
            "why": task.reason,
            "agent": task.agent,
            "handler": task.handler,
            "woken by": _cause(task.event),
            "events": task.seqs,
            "attempt": task.attempt,
            "priority": task.priority or None,
            "chain": f"{task.chain}, {task.depth} deep",
            "cycle": " → ".join(task.cycle),
            "created": task.created,
            "updated": task.updated,
            "next try": task.due,
        }
    )
    if task.line:
        output.line()
        output.line(Styled("Caused by", "bold"))
        output.table(
            ["seq", "event", "woke"], [[link.seq, _cause(link), link.agent] for link in task.line]
        )
    if task.error:
        output.line()
        output.paragraph(task.error)


def _selection(*states: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    ids = click.argument("ids", metavar="[ID]...", nargs=-1)
    state = click.option("--state", type=click.Choice(states), help="All that are in this state.")
    return lambda body: ids(state(_agent_filter(body)))


async def _selected(
    board: Board, ids: tuple[str, ...], state: TaskState | None, agent: str | None
) -> list[str]:
    if bool(ids) == bool(state) or (ids and agent):
        raise click.UsageError("Give either ids, or --state with or without --agent.")
    # List them all first: a task that is retried may soon be back in the same state.
    chosen = list(ids) or [task.id async for task in board.tasks(state, agent)]
    if not chosen:
        output.notice(f"No {state} tasks.")
    return chosen


@board_command(tasks)
@_selection("dead", "parked")
async def retry(board: Board, **selection: Any) -> None:
    """Run dead or parked tasks again, with their attempts and loop limits reset."""
    for id in await _selected(board, **selection):
        await board.retry_task(id)
        output.line(f"Retrying {id}.")


@board_command(tasks)
@_selection("dead", "parked", "waiting", "ready")
async def discard(board: Board, **selection: Any) -> None:
    """Discard tasks that are not done."""
    for id in await _selected(board, **selection):
        await board.discard_task(id)
        output.line(f"Discarded {id}.")
