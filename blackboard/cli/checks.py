"""What `blackboard doctor` looks at."""

import os
import resource
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from blackboard.cli.output import count
from blackboard.client.board import Board, connect
from blackboard.client.locate import LOOPBACK, Locator, data_folder
from blackboard.model.errors import BlackboardError, NotSettled
from blackboard.model.limits import GIB, MIB
from blackboard.model.local import TOKEN_FILE
from blackboard.model.operations.runs.queries import CountAttention
from blackboard.model.record import Frozen

State = Literal["ok", "warning", "problem"]

_FEWEST_FILES = 8192
_CATCH_UP_SECONDS = 5


class Check(Frozen):
    state: State
    about: str
    message: str


def _found(state: State, about: str, message: str) -> Check:
    return Check(state=state, about=about, message=message)


async def of_this_machine(config: Path | None, redis: str | None) -> AsyncIterator[Check]:
    for check in _folder(data_folder()):
        yield check
    if 0 <= (files := resource.getrlimit(resource.RLIMIT_NOFILE)[1]) < _FEWEST_FILES:
        mend = f"A process may open {files:,}, and each connection takes one. Raise ulimit -Hn."
        yield _found("warning", "open files", mend)
    if config is not None or redis is not None:
        async for check in _settings(config, redis):
            yield check


def _folder(folder: Path) -> Iterator[Check]:
    if not folder.is_dir():
        return
    token, free = folder / TOKEN_FILE, shutil.disk_usage(folder).free
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        mend = f"You may not write to {folder}. Run as its owner, or choose another with --data."
        yield _found("problem", "data folder", mend)
    elif token.exists() and token.stat().st_mode & 0o077:
        yield _found("problem", "data folder", f"Others can read {token}. Give it mode 600.")
    elif free < GIB:
        mend = f"Its disk has {free // MIB} MiB free, and Redis stops when it is full. Make room."
        yield _found("warning", "data folder", mend)
    else:
        yield _found("ok", "data folder", f"{folder}, with {free // GIB:,} GiB free.")


async def _settings(config: Path | None, redis: str | None) -> AsyncIterator[Check]:
    from blackboard.server.config import read_settings

    try:
        settings = read_settings(config)
        if config is not None:
            yield _found("ok", "config file", f"{config} is valid.")
    except BlackboardError as error:
        yield _found("problem", "config file", error.message)
        settings = read_settings(None)
    if redis is None:
        return
    from blackboard.server.daemon import inspect_redis

    try:
        warnings = await inspect_redis(redis, settings)
    except BlackboardError as error:
        yield _found("problem", "Redis", error.message)
        return
    for warning in warnings:
        yield _found("warning", "Redis", warning)
    if not warnings:
        yield _found("ok", "Redis", "It answers, evicts nothing, and syncs every write to disk.")


async def of_the_server(only: str | None) -> AsyncIterator[Check]:
    try:
        url, _ = Locator.of(None, None).find()
        async with connect(only or "default") as board:
            welcome = board._connection.welcome
            names = [only] if only else [summary.name async for summary in board.boards()]
    except BlackboardError as error:
        yield _found("problem", "server", error.message)
        return
    yield _found("ok", "server", f"Version {welcome.version} knows you as {welcome.name}.")
    if welcome.version != (own := version("agent-blackboard")):
        mend = f"This command is version {own}. Upgrade the older of the two."
        yield _found("warning", "server", mend)
    if url.startswith("ws:") and urlsplit(url).hostname not in LOOPBACK:
        mend = "Tokens cross the network in the clear. Serve with --tls-cert, or behind TLS."
        yield _found("warning", "server", mend)
    for name in names:
        about = f'board "{name}"'
        try:
            async with connect(name) as board:
                found = [each async for each in _board(board)]
        except BlackboardError as error:
            found = [("problem", error.message)]
        for state, message in found or [("ok", "Nothing is stuck.")]:
            yield _found(state, about, message)


async def _board(board: Board) -> AsyncIterator[tuple[State, str]]:
    start, room = await board.summary(), board._connection.welcome.limits.board_bytes
    if start.behind:
        with suppress(NotSettled):
            await board.settle(_CATCH_UP_SECONDS, tasks=False)
        end = await board.summary()
        if (reached := end.seq - end.behind) <= start.seq - start.behind:
            yield (
                "problem",
                f"Its controller is {end.behind:,} behind, and does not move. Start one with "
                "`blackboard serve --role controller`, or read the log of the one that runs.",
            )
        elif reached < start.seq:
            yield (
                "warning",
                f"Its controller is {end.behind:,} behind. Spread the load over boards.",
            )
    if start.bytes > 0.8 * room:
        yield (
            "warning",
            f"It is {start.bytes / room:.0%} full. Shorten retention or raise limits.board_bytes.",
        )
    async for agent in board.agents():
        if (ready := agent.tasks["ready"]) and not agent.processes:
            yield (
                "warning",
                f'"{agent.name}" has {count(ready, "ready task")} and no process. '
                "Start it, or remove the agent.",
            )
        if agent.breaker != "closed":
            yield "warning", f'"{agent.name}" keeps failing. See why: blackboard breakers.'
        for stuck in ("dead", "parked"):
            if number := agent.tasks[stuck]:
                tasks = count(number, f"{stuck} task")
                yield "warning", f'"{agent.name}" has {tasks}. See: blackboard tasks.'
    if unknown := (await board._call(CountAttention.of())).unknown_actions:
        yield (
            "warning",
            f"The outcome of {count(unknown, 'action')} is unknown. Find out, and resolve it.",
        )
