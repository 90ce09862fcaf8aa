"""The checks of `blackboard doctor`."""

import os
import resource
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Literal, NamedTuple

import anyio

from blackboard.cli.commands.status import server_problem
from blackboard.cli.output import count
from blackboard.client.board import Board, connect
from blackboard.client.locator import Locator, data_folder
from blackboard.model.errors import BlackboardError, NotSettled, Unavailable
from blackboard.model.limits import GIB, MIB
from blackboard.model.local import TOKEN_FILE
from blackboard.model.loopback import is_loopback
from blackboard.model.operations.boards import BoardSummary
from blackboard.model.operations.runs.queries import CountAttention

Severity = Literal["ok", "warning", "problem"]
BoardResults = dict[str, list[tuple[Severity, str]]]

_MIN_OPEN_FILES = 8192
_CATCH_UP_TIMEOUT = 5
_CONCURRENT_BOARDS = 16
_MAX_BOARDS_LISTED = 10


class Diagnostic(NamedTuple):
    state: Severity
    about: str
    message: str


async def diagnose(
    config: Path | None, redis: str | None, board: str | None, every_board: bool = False
) -> AsyncIterator[Diagnostic]:
    for check in _check_folder(data_folder()):
        yield check
    if 0 <= (files := resource.getrlimit(resource.RLIMIT_NOFILE)[1]) < _MIN_OPEN_FILES:
        advice = f"A process may open {files:,}, and each connection takes one. Raise ulimit -Hn."
        yield Diagnostic("warning", "open files", advice)
    if config is not None or redis is not None:
        async for check in _check_settings(config, redis):
            yield check
    async for check in _check_server(board, every_board):
        yield check


def _check_folder(folder: Path) -> Iterator[Diagnostic]:
    if not folder.is_dir():
        return
    token, free = folder / TOKEN_FILE, shutil.disk_usage(folder).free
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        advice = f"You may not write to {folder}. Run as its owner, or choose another with --data."
        yield Diagnostic("problem", "data folder", advice)
    elif token.exists() and token.stat().st_mode & 0o077:
        yield Diagnostic("problem", "data folder", f"Others can read {token}. Give it mode 600.")
    elif free < GIB:
        advice = f"Its disk has {free // MIB} MiB free, and writes stop when it is full. Make room."
        yield Diagnostic("warning", "data folder", advice)
    else:
        yield Diagnostic("ok", "data folder", f"{folder}, with {free // GIB:,} GiB free.")


async def _check_settings(config: Path | None, redis: str | None) -> AsyncIterator[Diagnostic]:
    from blackboard.server.config import read_settings

    try:
        settings = read_settings(config)
        if config is not None:
            yield Diagnostic("ok", "config file", f"{config} is valid.")
    except BlackboardError as error:
        yield Diagnostic("problem", "config file", error.message)
        settings = read_settings(None)
    if redis is None:
        return
    from blackboard.server.daemon import inspect_redis

    try:
        warnings = await inspect_redis(redis, settings)
    except BlackboardError as error:
        yield Diagnostic("problem", "Redis", error.message)
        return
    for warning in warnings:
        yield Diagnostic("warning", "Redis", warning)
    if not warnings:
        yield Diagnostic(
            "ok", "Redis", "It answers, evicts nothing, and syncs every write to disk."
        )


async def _check_server(name: str | None, every_board: bool) -> AsyncIterator[Diagnostic]:
    try:
        url, _ = Locator.of(None, None).find()
        async with connect(name or "default") as board:
            welcome = board._connection.welcome
            if problem := await server_problem(board):
                raise Unavailable(problem)
            boards = [await board.summary()] if name else [each async for each in board.boards()]
    except BlackboardError as error:
        yield Diagnostic("problem", "server", error.message)
        return
    yield Diagnostic("ok", "server", f"Version {welcome.version} knows you as {welcome.name}.")
    if welcome.version != (own := version("agent-blackboard")):
        advice = f"This command is version {own}. Upgrade the older of the two."
        yield Diagnostic("warning", "server", advice)
    if url.startswith("ws:") and not is_loopback(url):
        advice = "Tokens cross the network unencrypted. Serve with --tls-cert, or behind TLS."
        yield Diagnostic("warning", "server", advice)
    results = await _check_boards(boards)
    for check in _listed(results) if every_board else summarized(results):
        yield check


async def _check_boards(boards: list[BoardSummary]) -> BoardResults:
    results: BoardResults = {summary.name: [] for summary in boards}
    remaining = iter(boards)
    # The boards share one wait, or a controller that is down would cost it for each of them.
    deadline = anyio.current_time() + _CATCH_UP_TIMEOUT

    async def check_remaining() -> None:
        for start in remaining:
            try:
                async with connect(start.name) as board:
                    found = [each async for each in _check_board(board, start, deadline)]
            except BlackboardError as error:
                found = [("problem", error.message)]
            results[start.name] = found

    async with anyio.create_task_group() as tasks:
        for _ in range(_CONCURRENT_BOARDS):
            tasks.start_soon(check_remaining)
    return results


def _listed(results: BoardResults) -> Iterator[Diagnostic]:
    for name, found in results.items():
        for state, message in found or [("ok", "Nothing is stuck.")]:
            yield Diagnostic(state, f'board "{name}"', message)


def summarized(results: BoardResults) -> Iterator[Diagnostic]:
    """Lists a few boards one by one. Of many, it lists the worst and counts the rest."""
    if len(results) <= _MAX_BOARDS_LISTED:
        yield from _listed(results)
        return
    by_state: dict[Severity, list[str]] = {"problem": [], "warning": [], "ok": []}
    for name, found in results.items():
        states = {state for state, _ in found} or {"ok"}
        by_state[next(state for state in by_state if state in states)].append(name)
    for state in ("problem", "warning"):
        names = by_state[state]
        yield from _listed({name: results[name] for name in names[:_MAX_BOARDS_LISTED]})
        if more := len(names[_MAX_BOARDS_LISTED:]):
            others = count(more, "more board has", "more boards have")
            yield Diagnostic(state, "boards", f"{others} a {state}. See: blackboard doctor --all.")
    if healthy := len(by_state["ok"]):
        yield Diagnostic("ok", "boards", f"Nothing is stuck on {healthy:,} of {len(results):,}.")


async def _check_board(
    board: Board, start: BoardSummary, deadline: float
) -> AsyncIterator[tuple[Severity, str]]:
    max_bytes = board._connection.welcome.limits.board_bytes
    for problem in start.problems:
        yield "problem", problem
    if start.behind:
        with suppress(NotSettled):
            await board.settle(max(deadline - anyio.current_time(), 0.001), tasks=False)
        end = await board.summary()
        if (reached := end.seq - end.behind) <= start.seq - start.behind:
            yield (
                "problem",
                f"Its controller is {end.behind:,} behind, and is not advancing. Start one with "
                "`blackboard serve --role controller`, or read the log of the one that runs.",
            )
        elif reached < start.seq:
            yield (
                "warning",
                f"Its controller is {end.behind:,} behind. Spread the load over boards.",
            )
    if start.bytes > 0.8 * max_bytes:
        yield (
            "warning",
            f"It is {start.bytes / max_bytes:.0%} full. "
            "Shorten retention or raise limits.board_bytes.",
        )
    async for agent in board.agents():
        if (ready := agent.tasks["ready"]) and not agent.processes:
            yield (
                "warning",
                f'"{agent.name}" has {count(ready, "ready task")} and no process. '
                "Start it, or remove the agent.",
            )
        if agent.breaker != "closed":
            trouble = "is held back by a breaker" if agent.max_spend else "keeps failing"
            yield "warning", f'"{agent.name}" {trouble}. See why: blackboard breakers.'
        for stuck in ("dead", "parked"):
            if number := agent.tasks[stuck]:
                tasks = count(number, f"{stuck} task")
                yield "warning", f'"{agent.name}" has {tasks}. See: blackboard tasks.'
    if unknown := (await board._call(CountAttention.of())).unknown_actions:
        yield (
            "warning",
            f"The outcome of {count(unknown, 'action')} is unknown. Find out, and resolve it.",
        )
