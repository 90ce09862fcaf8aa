"""Behaviour that all commands share, tested on sample commands that are defined like real ones."""

import importlib
import json
import os
import pkgutil
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version

import click
import pytest

from blackboard.cli import commands
from blackboard.cli.main import build

UNSAFE_TEXT = "[bold red]x[/] :smile: \x1b]0;title\x07\x9b2J\u202e\nnext"

COMMANDS = f"""
import itertools, anyio, click
from blackboard.cli import output
from blackboard.cli.decorators import CommandGroup, command, json_option
from blackboard.model.errors import Forbidden

samples = CommandGroup("samples", "Samples.", default="list")

@command(samples, "list")
@click.option("--endless", is_flag=True)
@json_option
async def list_samples(target, endless, as_json):
    rows = itertools.repeat("row") if endless else [target.board, {UNSAFE_TEXT!r}]
    await output.listing(rows, {{"text": lambda row: row}}, as_json=as_json)

@command(samples)
async def fail(target):
    async with anyio.create_task_group():
        raise Forbidden("No \\x1b[2J way.")

@command(samples)
async def hang(target):
    output.line("waiting")
    await anyio.sleep_forever()
"""


@pytest.fixture
def program(tmp_path):
    (tmp_path / "samples.py").write_text(COMMANDS)
    code = (
        f"import sys; sys.path.append({str(tmp_path)!r}); from samples import samples;"
        "from blackboard.cli import main; main.COMMANDS['Read'].append(samples); main.main()"
    )
    return [sys.executable, "-c", code]


def run(*words, **options):
    return subprocess.run(words, capture_output=True, text=True, **options)


def leaves(command):
    if isinstance(command, click.Group):
        for inner in command.commands.values():
            yield from leaves(inner)
    else:
        yield command


def test_help_loads_nothing_heavy():
    result = run(sys.executable, "-X", "importtime", "-m", "blackboard", "--help")
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in result.stderr.splitlines()}
    assert "completion" in result.stdout
    assert "click" in loaded
    heavy = "pydantic pydantic_core rich anyio asyncio websockets redis numpy namespaces controller"
    assert loaded & set(heavy.split()) == set()


def test_every_command_takes_a_board_and_explains_itself():
    for command in leaves(build()):
        flags = [flag for param in command.params for flag in param.opts]
        assert "--board" in flags, command.name
        assert len(flags) == len(set(flags)), command.name
        assert command.help, command.name


def test_every_command_that_is_defined_is_listed():
    listed = set(leaves(build()))
    for info in pkgutil.walk_packages(commands.__path__, f"{commands.__name__}."):
        for member in vars(importlib.import_module(info.name)).values():
            if isinstance(member, click.Command):
                assert set(leaves(member)) <= listed, member.name


def test_the_version_is_the_distributions():
    printed = run(sys.executable, "-m", "blackboard", "--version").stdout
    assert printed == f"blackboard {version('agent-blackboard')}\n"


def test_the_shell_completes_commands(program):
    assert "_BLACKBOARD_COMPLETE" in run(*program, "completion", "zsh").stdout
    asked = {"_BLACKBOARD_COMPLETE": "bash_complete", "COMP_WORDS": "blackboard samples fa"}
    assert "fail" in run(*program, env=os.environ | asked | {"COMP_CWORD": "2"}).stdout


@pytest.mark.parametrize(
    "words",
    [
        "--board b samples",
        "samples --board b",
        "samples --json --board=b list",
        "samples list --board b",
    ],
)
def test_a_shared_option_may_come_anywhere_and_json_is_exact(program, words):
    printed = run(*program, *words.split(), "--json").stdout
    assert [json.loads(line) for line in printed.splitlines()] == ["b", UNSAFE_TEXT]
    assert printed.isascii()


def test_users_text_is_neither_markup_nor_control_on_a_terminal(program):
    ours, theirs = pty.openpty()
    subprocess.run([*program, "samples"], stdout=theirs, env=os.environ | {"COLUMNS": "200"})
    os.close(theirs)
    shown = b""
    with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
        while block := terminal.read(4096):
            shown += block
    assert rb"[bold red]x[/] :smile: \x1b]0;title\x07\x9b2J\u202e\nnext" in shown


def test_an_error_is_one_message(program):
    result = run(*program, "samples", "fail")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr == "Forbidden: No \\x1b[2J way.\n"


def test_a_mistake_is_one_message_that_points_to_help(program):
    result = run(*program, "samples", "--jsno")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "--json" in result.stderr
    assert "blackboard samples list --help" in result.stderr


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_closed_pipe_ends_it_quietly(program, form):
    words = [*program, "samples", "--endless", *form]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_ctrl_c_ends_it_quietly(program):
    with subprocess.Popen(
        [*program, "samples", "hang"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A suite started in the background ignores SIGINT, which its children inherit.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)
