"""`blackboard demo`: the family of demos, and what they all do before and after."""

from __future__ import annotations

import functools
import os
import shlex
import sys
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from blackboard.cli.commands.console import open_console
from blackboard.cli.declare import Target, command, group
from blackboard.cli.output import Styled

if TYPE_CHECKING:
    from blackboard.cli.demos.stage import Stage

demo = group("Start", "demo", "Start everything, and watch a team at work.", default="incident")


def demo_command(story: Callable[..., Awaitable[None]]) -> click.Command:
    """Declares `blackboard demo NAME`. The story gets a `Stage`, then its own options."""

    @functools.wraps(story)
    async def perform(target: Target, /, then_exit: bool, port: int, **options: Any) -> None:
        await _perform(functools.partial(story, **options), target, then_exit, port)

    made = command(demo, shared=("data",))(perform)
    made.params[:0] = [
        click.Option(["--exit", "then_exit"], is_flag=True, help="Stop when the team is done."),
        click.Option(["--port"], type=click.IntRange(0, 65535), default=0, help="Else a free one."),
    ]
    (data,) = (param for param in made.params if param.opts == ["--data"])
    assert isinstance(data, click.Option)
    data.help = "Keep the board in this data folder. Else a temporary one is used and removed."
    return made


async def _perform(
    story: Callable[[Stage], Awaitable[None]], target: Target, then_exit: bool, port: int
) -> None:
    import tempfile

    import anyio

    from blackboard._child_process import scratch_environment
    from blackboard.cli.demos.narrator import Narrator
    from blackboard.cli.demos.stage import open_stage
    from blackboard.cli.stopping import until_signalled
    from namespaces.embedded import find_redis_server

    environment = scratch_environment()
    os.environ.clear()
    os.environ.update(environment)
    find_redis_server()  # Here, and not in the server's process, so that a download is seen.
    finished = False
    with tempfile.TemporaryDirectory(prefix="blackboard-demo-") as folder:
        # A folder that the user chose may hold real work, on the board "default".
        board = target.board or ("demo" if target.data else "default")
        target = replace(target, board=board, data=target.data or Path(folder, "data"))
        target.export()
        async with until_signalled() as stop, open_stage(Path(folder), Narrator()) as stage:
            stage.environment["BLACKBOARD_BOARD"] = board
            await stage.start_server(port)
            async with target.connect() as stage.board:
                await story(stage)
                finished = True
                if not then_exit:
                    await _invite(stage, target)
                    await anyio.sleep_forever()
    if stop.signal and not finished:
        sys.exit(128 + stop.signal)


async def _invite(stage: Stage, target: Target) -> None:
    narrator = stage.narrator
    narrator.chapter("Your turn")
    narrator.text("The server is still running. Open the console; this address signs you in:")
    narrator.text()
    narrator.command(await open_console(stage.board, stage.console_page, browser=False))
    narrator.text()
    narrator.text("Or, in another terminal:")
    narrator.text()
    board = (
        "" if target.board == "default" else f" BLACKBOARD_BOARD={shlex.quote(stage.board.name)}"
    )
    narrator.command(f"export BLACKBOARD_DATA={shlex.quote(str(target.data))}{board}")
    for words in [*stage.suggestions, "console"]:
        narrator.command(f"{_program()} {words}")
    narrator.text()
    narrator.text(Styled("Ctrl-C stops everything.", "dim"))


def _program() -> str:
    """How to call this program from another terminal."""
    return "uv run blackboard" if "UV_RUN_RECURSION_DEPTH" in os.environ else "blackboard"
