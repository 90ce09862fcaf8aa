"""`blackboard console`."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Literal

import click

from blackboard.cli import output
from blackboard.cli.declare import AS_OPERATOR, board_command

if TYPE_CHECKING:
    from blackboard.client.board import Board

PAGES = ("conflicts", "inbox", "topics", "sources", "agents", "runs", "memory")


async def open_console(
    board: Board,
    page: str = "conflicts",
    *,
    browser: bool = True,
    name: str | None = None,
    role: Literal["viewer", "operator"] | None = None,
) -> str:
    """Opens the console if a person is at a screen, and gives an unused signed-in address."""
    import threading
    import webbrowser

    from blackboard.client.console import console_address

    if browser and _has_screen():
        opened = await console_address(board, page, name=name, role=role)
        # Some launchers return only when the browser closes.
        launch = threading.Thread(target=webbrowser.open, args=[opened], daemon=True)
        launch.start()
        launch.join(2)
    return await console_address(board, page, name=name, role=role)


def _has_screen() -> bool:
    # Without one, Python would start a text browser, which takes the terminal and runs no script.
    if os.environ.get("BROWSER"):
        return sys.stdout.isatty()
    windows = sys.platform in ("darwin", "win32") or any(
        os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY")
    )
    return windows and sys.stdout.isatty()


@board_command("Start", shared=AS_OPERATOR)
@click.argument("page", type=click.Choice(PAGES), default="conflicts", metavar="[PAGE]")
@click.option("--as", "person", metavar="NAME", help="Whom rulings name. Else your login name.")
@click.option("--viewer", is_flag=True, help="Sign in to look, and not to act.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
async def console(
    board: Board, page: str, person: str | None, viewer: bool, no_browser: bool
) -> None:
    """Open the web console, signed in.

    It prints an address that signs one browser in. PAGE is conflicts, inbox, topics, sources,
    agents, runs or memory.
    """
    role: Literal["viewer"] | None = "viewer" if viewer else None
    output.line(await open_console(board, page, browser=not no_browser, name=person, role=role))
