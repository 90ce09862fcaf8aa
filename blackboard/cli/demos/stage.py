"""Starts a demo's processes, notices if one dies, and leaves none behind."""

from __future__ import annotations

import os
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import anyio
from anyio.abc import Process, TaskGroup
from anyio.streams.buffered import BufferedByteReceiveStream

import blackboard
from blackboard import _child_process
from blackboard.cli.demos.narrator import Narrator
from blackboard.model.errors import BlackboardError, SetupError
from blackboard.model.local import DEFAULT_HOST

if TYPE_CHECKING:
    from blackboard.client.board import Board

_SECONDS_TO_STOP = 40


class DemoFailed(BlackboardError):
    """The team did not get there. Nothing in a demo is scripted, so that can happen."""


def agents_folder() -> Path:
    """`agents/`: inside the package where it was installed from a wheel, else beside it."""
    package = Path(blackboard.__file__).parent
    for folder in (package / "_agents", package.parent / "agents"):
        if folder.is_dir():
            return folder
    raise SetupError(f"The demo's agents are missing from {package}. Install Blackboard again.")


@dataclass
class Actor:
    """A process on the stage."""

    name: str
    process: Process
    log: Path
    """Its standard error."""
    first_line: str = ""
    """What it printed when it was ready."""
    may_end: bool = False
    """Set it before a planned end. Any other end fails the demo."""


class Stage:
    board: Board
    """The operator's connection."""
    url: str

    def __init__(self, folder: Path, narrator: Narrator, watchers: TaskGroup) -> None:
        self.folder = folder
        """For the demo's own files. It is removed at the end."""
        self.narrator = narrator
        self.environment: dict[str, str] = {}
        """Given to the processes that start from now on."""
        self.suggestions: list[str] = []
        """Commands worth trying afterwards, without the leading `blackboard`."""
        self.console_page = "conflicts"
        """Where the console's address leads."""
        self.actors: list[Actor] = []
        self._watchers = watchers

    async def start(self, name: str, *arguments: str | Path) -> Actor:
        """Runs a `.py` script or a `blackboard` command, until it has printed its first line."""
        log = self.folder / f"{len(self.actors)}-{name}.log"
        with log.open("ab") as errors, anyio.CancelScope(shield=True):
            process = await anyio.open_process(
                [*_child_process.COMMAND, *arguments],
                stdin=subprocess.PIPE,
                stderr=errors,
                env=os.environ | self.environment,
                # Ctrl-C reaches the demo alone, which stops the others in the right order.
                start_new_session=True,
            )
            actor = Actor(name, process, log)
            self.actors.append(actor)
        assert process.stdout is not None
        said = BufferedByteReceiveStream(process.stdout)
        try:
            actor.first_line = (await said.receive_until(b"\n", 1 << 16)).decode()
        except anyio.IncompleteRead:
            raise await _ended(actor) from None
        self._watchers.start_soon(_watch, actor, said)
        return actor

    async def start_server(self, port: int) -> None:
        server = await self.start("server", "serve", "--host", DEFAULT_HOST, "--port", str(port))
        self.url = server.first_line.split()[-1]

    async def start_script(self, file: str, *arguments: str | Path) -> Actor:
        """Runs a script of `agents/`."""
        return await self.start(Path(file).stem, agents_folder() / file, *arguments)

    async def start_agents(self, *files: str) -> list[Actor]:
        """Runs each file of `agents/` in a process of its own, until its triggers are stored."""
        started: dict[str, Actor] = {}

        async def start(file: str) -> None:
            started[file] = await self.start(Path(file).stem, "run", agents_folder() / file)

        async with anyio.create_task_group() as starting:
            for file in files:
                starting.start_soon(start, file)
        return [started[file] for file in files]

    async def _clear(self) -> None:
        # The first is the server, which the others need in order to stop cleanly.
        for actors in (self.actors[1:], self.actors[:1]):
            for actor in actors:
                with suppress(ProcessLookupError):
                    actor.process.terminate()
            with anyio.move_on_after(_SECONDS_TO_STOP):
                for actor in actors:
                    await actor.process.wait()
            for actor in actors:
                with suppress(ProcessLookupError):
                    actor.process.kill()
                await actor.process.aclose()


@asynccontextmanager
async def open_stage(folder: Path, narrator: Narrator) -> AsyncIterator[Stage]:
    stage = None
    try:
        async with anyio.create_task_group() as watchers:
            stage = Stage(folder, narrator, watchers)
            yield stage
            watchers.cancel_scope.cancel()
    finally:
        if stage is not None:
            with anyio.CancelScope(shield=True):
                await stage._clear()


async def _watch(actor: Actor, said: BufferedByteReceiveStream) -> None:
    async for _ in said:
        pass  # A full pipe would block it.
    if not actor.may_end:
        raise await _ended(actor)


async def _ended(actor: Actor) -> DemoFailed:
    status = await actor.process.wait()
    said = (await anyio.Path(actor.log).read_text(errors="replace")).strip().splitlines()[-20:]
    return DemoFailed("\n  ".join([f'The process "{actor.name}" ended with {status}.', *said]))
