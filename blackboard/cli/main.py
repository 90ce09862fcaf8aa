"""The entry point: finds the commands, runs one, and turns its ending into an exit status."""

import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from blackboard.cli import commands, output
from blackboard.cli.declare import SECTIONS, Group, declared
from blackboard.model.errors import BlackboardError

REFUSED, MISUSED, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141


class _Root(Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for section in SECTIONS:
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(formatter.width))
                for name in sorted(name for name, home in declared.sections if home == section)
            ]
            if rows:
                with formatter.section(section):
                    formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        # Left to click, both would end in status 1, the same as a refusal.
        try:
            try:
                result = super().invoke(ctx)
            except BaseExceptionGroup as group:
                raise _first_of(group) from None
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(PIPE_CLOSED)
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)
        return result


def _first_of(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def build() -> click.Group:
    """The whole tree of commands."""
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    root = _Root(
        "blackboard",
        declared.commands,
        help="A coordination server for AI agents: observe, corroborate, promote, wake.\n\n"
        'New here? "blackboard demo" starts everything and shows a team at work.',
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    return click.version_option(package_name="agent-blackboard", message="%(prog)s %(version)s")(
        root
    )


def main(args: Sequence[str] | None = None) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = build().main(args, "blackboard", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        status = 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "blackboard"
        output.notice(f'Error: {error.format_message()} See "{command} --help".')
        status = MISUSED
    except click.ClickException as error:
        output.notice(f"Error: {error.format_message()}")
        status = error.exit_code
    except BlackboardError as error:
        notes = getattr(error, "__notes__", [])
        output.notice(" ".join([f"{type(error).__name__}: {error}", *notes]))
        status = REFUSED
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        output.notice(f"Error: {where}{error.strerror or error}.")
        status = REFUSED
    except (click.Abort, KeyboardInterrupt):
        status = INTERRUPTED
    sys.exit(status or 0)
