"""The decorators that declare a command, and the options that commands share."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import click

if TYPE_CHECKING:
    from blackboard.client.board import Board

Section = Literal["Start", "Write", "Read", "Decide", "Agents", "Runs", "Memory", "Administer"]
SECTIONS: tuple[Section, ...] = get_args(Section)
"""The headings of `blackboard --help`, in order."""

Shared = Literal["url", "token", "data", "name"]
CONNECTING: tuple[Shared, ...] = get_args(Shared)
AS_OPERATOR: tuple[Shared, ...] = ("url", "token", "data")
"""For a command that no agent may run."""

_SHARED: dict[str, dict[str, Any]] = {
    "board": {
        "metavar": "NAME",
        "envvar": "BLACKBOARD_BOARD",
        "help": 'The board. Else BLACKBOARD_BOARD, else "default".',
    },
    "url": {"metavar": "URL", "help": "The server. Else BLACKBOARD_URL, else the local one."},
    "token": {
        "metavar": "TOKEN",
        "help": "Else BLACKBOARD_TOKEN (which others cannot see), else the local admin token.",
    },
    "data": {
        "type": click.Path(file_okay=False, path_type=Path),
        "metavar": "DIR",
        "help": "The local server's data folder. Else BLACKBOARD_DATA, else your data directory.",
    },
    "name": {"metavar": "AGENT", "help": "Act as this agent, with its rights alone."},
}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
"""Gives the body `as_json`."""


@dataclass(frozen=True)
class Target:
    """What the shared options say. Each is None unless it was given."""

    board: str | None = None
    url: str | None = None
    token: str | None = None
    data: Path | None = None
    name: str | None = None

    def export(self) -> None:
        """Makes this the server that `connect` and `Agent` find, here and in child processes."""
        if self.data is not None:
            os.environ["BLACKBOARD_DATA"] = str(self.data.expanduser().absolute())
            # An option outranks the environment, which may name another server.
            for name in ("BLACKBOARD_URL", "BLACKBOARD_TOKEN", "BLACKBOARD_TOKEN_FILE"):
                os.environ.pop(name, None)
        if self.url is not None:
            os.environ["BLACKBOARD_URL"] = self.url
        if self.token is not None:
            os.environ["BLACKBOARD_TOKEN"] = self.token

    def connect(self) -> AbstractAsyncContextManager[Board]:
        from blackboard.client.board import connect

        self.export()
        board = "default" if self.board is None else self.board
        return connect(board, name=self.name)


class Group(click.Group):
    """Subcommands. An option may stand before the subcommand's name, or after it."""

    default: str | None = None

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
        """The shared options and the default command's, with how many words each takes."""
        lengths = {f"--{name}": 2 for name in _SHARED}
        for param in self.commands[self.default].params if self.default else ():
            if isinstance(param, click.Option):
                lengths |= dict.fromkeys(param.opts, 1 if param.is_flag else 2)
        return lengths


@dataclass
class _Declared:
    commands: list[click.Command] = field(default_factory=list)
    sections: list[tuple[str, Section]] = field(default_factory=list)

    def add(self, new: click.Command, home: Section | Group) -> None:
        if isinstance(home, Group):
            home.add_command(new)
            return
        if any(new.name == old.name for old in self.commands):
            raise ValueError(f"Two modules declare the command {new.name}.")
        self.commands.append(new)
        self.sections.append((str(new.name), home))


declared = _Declared()


def group(home: Section, name: str, help: str, *, default: str | None = None) -> Group:
    """A family of commands: give it as their `home`. `default` runs when none is named."""
    family = Group(name, help=help)
    family.default = default
    declared.add(family, home)
    return family


def command(
    home: Section | Group, name: str | None = None, *, shared: tuple[Shared, ...] = CONNECTING
) -> Callable[[Callable[..., Any]], click.Command]:
    """Declares a command whose body, sync or async, gets a `Target` first.

    It takes `--board` and the `shared` options. Its name is the function's, unless one is given.
    """

    def declare(body: Callable[..., Any]) -> click.Command:
        @functools.wraps(body)
        def call(**given: Any) -> None:
            target = Target(**{key: given.pop(f"shared_{key}") for key in ("board", *shared)})
            if inspect.iscoroutinefunction(body):
                import anyio

                anyio.run(functools.partial(body, target, **given))
            else:
                body(target, **given)

        made = click.command(name or body.__name__.replace("_", "-"))(call)
        for key in ("board", *shared):
            made.params.append(click.Option([f"--{key}", f"shared_{key}"], **_SHARED[key]))
        declared.add(made, home)
        return made

    return declare


def board_command(
    home: Section | Group, name: str | None = None, *, shared: tuple[Shared, ...] = CONNECTING
) -> Callable[[Callable[..., Awaitable[None]]], click.Command]:
    """Declares a command whose async body gets a connected `Board` first."""

    def declare(body: Callable[..., Awaitable[None]]) -> click.Command:
        @functools.wraps(body)
        async def connected(target: Target, /, **given: Any) -> None:
            async with target.connect() as board:
                await body(board, **given)

        return command(home, name, shared=shared)(connected)

    return declare
