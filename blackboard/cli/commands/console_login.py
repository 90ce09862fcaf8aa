"""`blackboard console`."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Literal

import click

from blackboard.cli import output
from blackboard.cli.decorators import AS_OPERATOR, board_command

if TYPE_CHECKING:
    from blackboard.client.board import Board

PAGES = ("conflicts", "inbox", "topics", "sources", "agents", "runs", "memory")


def _has_screen() -> bool:
    # Without one, Python would start a text browser, which takes the terminal and runs no script.
    if os.environ.get("BROWSER"):
        return sys.stdout.isatty()
    has_desktop = sys.platform in ("darwin", "win32") or any(
        os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY")
    )
    return has_desktop and sys.stdout.isatty()


@board_command(shared=AS_OPERATOR)
@click.argument("page", type=click.Choice(PAGES), default="conflicts", metavar="[PAGE]")
@click.option("--as", "person", metavar="NAME", help="The name on rulings. Default: your login.")
@click.option("--viewer", is_flag=True, help="Sign in read-only.")
@click.option("--read", multiple=True, metavar="NS", help="Also show this private namespace.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
async def console(
    board: Board,
    page: str,
    person: str | None,
    viewer: bool,
    read: tuple[str, ...],
    no_browser: bool,
) -> None:
    """Open the web console, signed in.

    It prints an address that signs one browser in. PAGE is conflicts, inbox, topics, sources,
    agents, runs or memory.
    """
    import threading
    import webbrowser

    from blackboard.client.calls.console_login import console_address

    role: Literal["viewer"] | None = "viewer" if viewer else None
    if not no_browser and _has_screen():
        address = await console_address(board, page, name=person, role=role, read=read)
        # Some launchers return only when the browser closes.
        launch = threading.Thread(target=webbrowser.open, args=[address], daemon=True)
        launch.start()
        launch.join(2)
    # An address works once, so the printed one is not the browser's.
    output.line(await console_address(board, page, name=person, role=role, read=read))
