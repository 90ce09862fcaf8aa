"""Starts a demo's processes, notices if one dies, and leaves none behind."""

import os
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import anyio
from anyio.abc import Process, TaskGroup
from anyio.streams.buffered import BufferedByteReceiveStream

import blackboard
from blackboard import _child_process
from blackboard.cli.demos.printer import DemoPrinter
from blackboard.client.board import Board
from blackboard.model.errors import BlackboardError, SetupError
from blackboard.model.local import DEFAULT_HOST

_SHUTDOWN_TIMEOUT = 40


class DemoFailed(BlackboardError):
    """The agents did not reach the goal. Their work is not scripted, so this can happen."""


def agents_folder() -> Path:
    """`agents/`: inside the package where it was installed from a wheel, else beside it."""
    package = Path(blackboard.__file__).parent
    for folder in (package / "_agents", package.parent / "agents"):
        if folder.is_dir():
            return folder
    raise SetupError(f"The demo's agents are missing from {package}. Install Blackboard again.")


@dataclass
class DemoProcess:
    name: str
    process: Process
    log: Path
    """Its standard error."""
    first_line: str = ""
    """What it printed when it was ready."""
    may_exit: bool = False
    """Set this before an expected exit. Any other exit fails the demo."""


class Demo:
    board: Board
    """The operator's connection."""
    url: str
    console_page = "conflicts"
    """The page, with any parameters, that shows what the demo has done."""

    def __init__(self, folder: Path, watchers: TaskGroup) -> None:
        self.folder = folder
        """For the demo's own files. It is removed at the end."""
        self.printer = DemoPrinter()
        self.environment: dict[str, str] = {}
        """Added to the environment of the processes that are started later."""
        self.suggestions: list[str] = []
        """Commands worth trying afterwards, without the leading `blackboard`."""
        self.children: list[DemoProcess] = []
        self._watchers = watchers

    async def start(self, name: str, *arguments: str | Path) -> DemoProcess:
        """Runs a `.py` script or a `blackboard` command, until it has printed its first line."""
        log = self.folder / f"{len(self.children)}-{name}.log"
        with log.open("ab") as errors, anyio.CancelScope(shield=True):
            process = await anyio.open_process(
                [*_child_process.COMMAND, *arguments],
                stdin=subprocess.PIPE,
                stderr=errors,
                env=os.environ | self.environment,
                # Ctrl-C reaches the demo alone, which stops the others in the right order.
                start_new_session=True,
            )
            child = DemoProcess(name, process, log)
            self.children.append(child)
        assert process.stdout is not None
        stdout = BufferedByteReceiveStream(process.stdout)
        try:
            child.first_line = (await stdout.receive_until(b"\n", 1 << 16)).decode()
        except anyio.IncompleteRead:
            raise await _exit_error(child) from None
        self._watchers.start_soon(_watch, child, stdout)
        return child

    async def start_server(self, port: int) -> None:
        server = await self.start("server", "serve", "--host", DEFAULT_HOST, "--port", str(port))
        self.url = server.first_line.split()[-1]

    async def start_script(self, file: str, *arguments: str | Path) -> DemoProcess:
        """Runs a script of `agents/`."""
        return await self.start(Path(file).stem, agents_folder() / file, *arguments)

    async def start_agents(self, file: str) -> None:
        """Runs the agents of a file of `agents/`, and waits until their triggers are stored."""
        await self.start(Path(file).stem, "run", agents_folder() / file)

    async def _stop_children(self) -> None:
        # The first is the server, which the others need in order to stop cleanly.
        for children in (self.children[1:], self.children[:1]):
            for child in children:
                with suppress(ProcessLookupError):
                    child.process.terminate()
            with anyio.move_on_after(_SHUTDOWN_TIMEOUT):
                for child in children:
                    await child.process.wait()
            for child in children:
                with suppress(ProcessLookupError):
                    child.process.kill()
                await child.process.aclose()


@asynccontextmanager
async def open_demo(folder: Path) -> AsyncIterator[Demo]:
    demo = None
    try:
        async with anyio.create_task_group() as watchers:
            demo = Demo(folder, watchers)
            yield demo
            watchers.cancel_scope.cancel()
    finally:
        if demo is not None:
            with anyio.CancelScope(shield=True):
                await demo._stop_children()


async def _watch(child: DemoProcess, stdout: BufferedByteReceiveStream) -> None:
    async for _ in stdout:
        pass  # A full pipe would block it.
    if not child.may_exit:
        raise await _exit_error(child)


async def _exit_error(child: DemoProcess) -> DemoFailed:
    status = await child.process.wait()
    stderr = await anyio.Path(child.log).read_text(errors="replace")
    summary = f'The process "{child.name}" ended with {status}.'
    return DemoFailed("\n  ".join([summary, *stderr.strip().splitlines()[-20:]]))
