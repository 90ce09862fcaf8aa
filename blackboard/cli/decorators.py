"""The decorators that define a command, and the options that commands share."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import click

from blackboard.cli.startup import importing

if TYPE_CHECKING:
    from blackboard.client.board import Board

SharedOption = Literal["url", "token", "data", "name"]
ALL_OPTIONS: tuple[SharedOption, ...] = get_args(SharedOption)
AS_OPERATOR: tuple[SharedOption, ...] = ("url", "token", "data")
"""Without `--name`, for commands that no agent may run."""

_OPTION_SETTINGS: dict[str, dict[str, Any]] = {
    "board": {
        "metavar": "NAME",
        "envvar": "BLACKBOARD_BOARD",
        "help": 'The board. Default: BLACKBOARD_BOARD, or "default".',
    },
    "url": {"metavar": "URL", "help": "The server. Default: BLACKBOARD_URL, or the local one."},
    "token": {
        "metavar": "TOKEN",
        "help": "Default: BLACKBOARD_TOKEN (hidden from other users), or the local admin token.",
    },
    "data": {
        "type": click.Path(file_okay=False, path_type=Path),
        "metavar": "DIR",
        "help": "The local server's data folder. Default: BLACKBOARD_DATA, or your data directory.",
    },
    "name": {"metavar": "AGENT", "help": "Act as this agent, with only its permissions."},
}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
"""Passes `as_json` to the command."""


@dataclass(frozen=True)
class Target:
    """The server and board that the shared options name. Each field is None unless given."""

    board: str | None = None
    url: str | None = None
    token: str | None = None
    data: Path | None = None
    name: str | None = None

    def export(self) -> None:
        """Sets the environment that `connect` and `Agent` read, here and in child processes."""
        if self.data is not None:
            os.environ["BLACKBOARD_DATA"] = str(self.data.expanduser().absolute())
            # An option overrides the environment, which may name another server.
            for name in ("BLACKBOARD_URL", "BLACKBOARD_TOKEN", "BLACKBOARD_TOKEN_FILE"):
                os.environ.pop(name, None)
        if self.url is not None:
            os.environ["BLACKBOARD_URL"] = self.url
        if self.token is not None:
            os.environ["BLACKBOARD_TOKEN"] = self.token

    def connect(self) -> AbstractAsyncContextManager[Board]:
        with importing():
            from blackboard.client.board import connect

        self.export()
        board = "default" if self.board is None else self.board
        return connect(board, name=self.name)


class CommandGroup(click.Group):
    """Accepts shared options before a subcommand's name too. Runs `default` if none is named."""

    def __init__(self, name: str, help: str, *, default: str | None = None, **attrs: Any) -> None:
        super().__init__(name, help=help, **attrs)
        self.default = default

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        start = 0
        lengths = self._leading_options()
        while start < len(args) and (length := lengths.get(args[start].partition("=")[0])):
            start += 1 if "=" in args[start] else length
        shared, rest = args[:start], args[start:]
        asks_help = bool(rest) and rest[0] in ctx.help_option_names
        if rest and not rest[0].startswith("-"):
            args = [rest[0], *shared, *rest[1:]]
        elif self.default and not asks_help and not ctx.resilient_parsing:
            args = [self.default, *args]
        else:
            args = rest
        return super().parse_args(ctx, args)

    def _leading_options(self) -> dict[str, int]:
        """The shared options and the default command's, with the number of arguments each takes."""
        lengths = {f"--{name}": 2 for name in _OPTION_SETTINGS}
        for param in self.commands[self.default].params if self.default else ():
            if isinstance(param, click.Option):
                lengths |= dict.fromkeys(param.opts, 1 if param.is_flag else 2)
        return lengths


def command(
    parent: CommandGroup | None = None,
    name: str | None = None,
    *,
    shared: tuple[SharedOption, ...] = ALL_OPTIONS,
) -> Callable[[Callable[..., Any]], click.Command]:
    """Defines a command whose body, sync or async, gets a `Target` first.

    It takes `--board` and the `shared` options. `name` defaults to the function's.
    """

    def decorate(body: Callable[..., Any]) -> click.Command:
        @functools.wraps(body)
        def call(**params: Any) -> None:
            target = Target(**{key: params.pop(f"shared_{key}") for key in ("board", *shared)})
            if inspect.iscoroutinefunction(body):
                import anyio

                anyio.run(functools.partial(body, target, **params))
            else:
                body(target, **params)

        define = parent.command if parent else click.command
        cmd: click.Command = define(name or body.__name__.replace("_", "-"))(call)
        for key in ("board", *shared):
            cmd.params.append(click.Option([f"--{key}", f"shared_{key}"], **_OPTION_SETTINGS[key]))
        return cmd

    return decorate


def board_command(
    parent: CommandGroup | None = None,
    name: str | None = None,
    *,
    shared: tuple[SharedOption, ...] = ALL_OPTIONS,
) -> Callable[[Callable[..., Awaitable[None]]], click.Command]:
    """Defines a command whose async body gets a connected `Board` first."""

    def decorate(body: Callable[..., Awaitable[None]]) -> click.Command:
        @functools.wraps(body)
        async def connected(target: Target, /, **params: Any) -> None:
            async with target.connect() as board:
                await body(board, **params)

        return command(parent, name, shared=shared)(connected)

    return decorate
