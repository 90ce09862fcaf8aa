"""`blackboard demo incident` and `blackboard demo leads`."""

from __future__ import annotations

import functools
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import click

from blackboard.cli.decorators import CommandGroup, Target, command

if TYPE_CHECKING:
    from blackboard.cli.demos.stage import Demo

_COMPONENTS = click.Choice(["database", "fraud-check", "payments"])

demo = CommandGroup("demo", "Start everything, and watch a team at work.", default="incident")


def _demo_command(scenario: Callable[..., Awaitable[None]]) -> click.Command:
    """Defines `blackboard demo NAME`. The scenario gets a `Demo`, then its own options."""

    @functools.wraps(scenario)
    async def run(target: Target, /, then_exit: bool, port: int, **options: Any) -> None:
        from blackboard.cli.demos.runner import run_demo

        await run_demo(functools.partial(scenario, **options), target, then_exit, port)

    cmd = command(demo, shared=("data",))(run)
    cmd.params[:0] = [
        click.Option(["--exit", "then_exit"], is_flag=True, help="Stop when the team is done."),
        click.Option(["--port"], type=click.IntRange(0, 65535), default=0, help="Default: any."),
    ]
    (data,) = (param for param in cmd.params if param.opts == ["--data"])
    assert isinstance(data, click.Option)
    data.help = "Keep the board in this data folder. Default: a temporary one."
    return cmd


@_demo_command
@click.option(
    "--fault",
    type=_COMPONENTS,
    default="database",
    show_default=True,
    help="The part to break. The agents are not told.",
)
@click.option("--then", type=_COMPONENTS, help="The part to break next. Default: the same one.")
async def incident(demo: Demo, fault: str, then: str | None) -> None:
    """A shop breaks. Agents disagree, gather evidence, and fix it. (The default.)"""
    from blackboard.cli.demos.incident import run

    await run(demo, fault, then or fault)


@_demo_command
async def leads(demo: Demo) -> None:
    """A mailing is killed mid-send, resumes, and writes to nobody twice."""
    from blackboard.cli.demos.leads import run

    await run(demo)
