"""The entry point: lists the commands, runs one, and maps its outcome to an exit status."""

import io
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from blackboard.cli import output
from blackboard.cli.commands import (
    agents,
    aliases,
    archives,
    boards,
    claims,
    completion,
    console_login,
    context,
    demo,
    doctor,
    erasure,
    events,
    explanations,
    findings,
    imports,
    labels,
    mcp,
    memories,
    models,
    objects,
    observations,
    policies,
    quality,
    questions,
    recall,
    rulings,
    serve,
    sources,
    spending,
    status,
    tasks,
    tokens,
    webhooks,
)
from blackboard.cli.commands.runs import control, queries
from blackboard.cli.decorators import CommandGroup
from blackboard.model.errors import BlackboardError

EXIT_FAILED, EXIT_USAGE, EXIT_INTERRUPTED, EXIT_BROKEN_PIPE = 1, 2, 130, 141

COMMANDS: dict[str, list[click.Command]] = {
    "Start": [
        console_login.console,
        demo.demo,
        mcp.mcp,
        models.model,
        agents.run,
        serve.serve,
        status.status,
    ],
    "Write": [
        observations.abstain,
        questions.ask,
        imports.import_file,
        aliases.alias,
        aliases.aliases,
        aliases.unalias,
        rulings.merge,
        observations.observe,
        objects.observe_fields,
        objects.observe_set,
        observations.retract,
        rulings.ruling,
        rulings.unmerge,
    ],
    "Read": [
        findings.conflicts,
        context.context,
        findings.dependants,
        findings.findings,
        findings.get,
        objects.get_fields,
        observations.observations,
        findings.sources,
        findings.topic,
        events.watch,
    ],
    "Quality": [
        sources.answers,
        labels.audit,
        quality.evaluate,
        labels.label,
        sources.mute,
        quality.quality,
        labels.unlabel,
        sources.unmute,
    ],
    "Agents": [
        agents.agents,
        agents.breakers,
        claims.claims,
        boards.settle,
        spending.spending,
        tasks.tasks,
        explanations.why,
    ],
    "Runs": [control.approve, queries.runs, control.suppress],
    "Memory": [erasure.forget, memories.memories, recall.recall, memories.remember],
    "Administer": [
        boards.boards,
        completion.completion,
        boards.delete,
        doctor.doctor,
        archives.export,
        archives.held,
        policies.policy,
        archives.release,
        archives.restore,
        tokens.token,
        webhooks.webhook,
    ],
}
"""The top-level commands, under their headings in `blackboard --help`."""


class _RootGroup(CommandGroup):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for heading, commands in COMMANDS.items():
            rows = [(f"{c.name:{width}}", c.get_short_help_str(formatter.width)) for c in commands]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        # Left to click, a broken pipe and Ctrl-C would both exit with 1, like any error.
        try:
            try:
                result = super().invoke(ctx)
            except BaseExceptionGroup as group:
                raise _first_exception(group) from None
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(EXIT_BROKEN_PIPE)
        except KeyboardInterrupt:
            sys.exit(EXIT_INTERRUPTED)
        return result


def _first_exception(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def build() -> click.Group:
    root = _RootGroup(
        "blackboard",
        "A coordination server for AI agents: observe, corroborate, promote, wake.\n\n"
        'New here? "blackboard demo" starts everything and shows a team at work.',
        commands=[command for commands in COMMANDS.values() for command in commands],
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    version = click.version_option(package_name="agent-blackboard", message="%(prog)s %(version)s")
    return version(root)


def main(args: Sequence[str] | None = None) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        exit_code = build().main(args, "blackboard", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        exit_code = 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "blackboard"
        output.notice(f'Error: {error.format_message()} See "{command} --help".')
        exit_code = EXIT_USAGE
    except click.ClickException as error:
        output.notice(f"Error: {error.format_message()}")
        exit_code = error.exit_code
    except BlackboardError as error:
        notes = getattr(error, "__notes__", [])
        output.notice(" ".join([f"{type(error).__name__}: {error}", *notes]))
        exit_code = EXIT_FAILED
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        output.notice(f"Error: {where}{error.strerror or error}.")
        exit_code = EXIT_FAILED
    except (click.Abort, KeyboardInterrupt):
        exit_code = EXIT_INTERRUPTED
    sys.exit(exit_code or 0)
