"""What every demo does around its scenario: start a server, suggest commands, clean up."""

import os
import shlex
import sys
import tempfile
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

import anyio

from blackboard._child_process import scratch_environment
from blackboard.cli.decorators import Target
from blackboard.cli.demos.stage import Demo, open_demo
from blackboard.cli.output import Styled
from blackboard.cli.signals import cancel_on_signal
from blackboard.client.calls.console_login import console_address
from namespaces.embedded import find_redis_server


async def run_demo(
    scenario: Callable[[Demo], Awaitable[None]], target: Target, then_exit: bool, port: int
) -> None:
    environment = scratch_environment()
    os.environ.clear()
    os.environ.update(environment)
    find_redis_server()  # Here, and not in the server's process, so that the user sees a download.
    finished = False
    with tempfile.TemporaryDirectory(prefix="blackboard-demo-") as folder:
        # A folder that the user chose may hold real work, on the board "default".
        board = target.board or ("demo" if target.data else "default")
        target = replace(target, board=board, data=target.data or Path(folder, "data"))
        target.export()
        async with cancel_on_signal() as received, open_demo(Path(folder)) as demo:
            demo.environment["BLACKBOARD_BOARD"] = board
            await demo.start_server(port)
            async with target.connect() as demo.board:
                await scenario(demo)
                finished = True
                if not then_exit:
                    await _print_next_steps(demo, str(target.data))
                    await anyio.sleep_forever()
    if received.signal and not finished:
        sys.exit(128 + received.signal)


async def _print_next_steps(demo: Demo, data_folder: str) -> None:
    printer, name = demo.printer, demo.board.name
    printer.heading("Your turn")
    printer.text("The server is still running. Open the console; this address signs you in:")
    printer.text()
    printer.command(await console_address(demo.board, demo.console_page))
    printer.text()
    printer.text("Or, in another terminal:")
    printer.text()
    board = "" if name == "default" else f" BLACKBOARD_BOARD={shlex.quote(name)}"
    printer.command(f"export BLACKBOARD_DATA={shlex.quote(data_folder)}{board}")
    program = "uv run blackboard" if "UV_RUN_RECURSION_DEPTH" in os.environ else "blackboard"
    for arguments in [*demo.suggestions, "console"]:
        printer.command(f"{program} {arguments}")
    printer.text()
    printer.text(Styled("Ctrl-C stops everything.", "dim"))
