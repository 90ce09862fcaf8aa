"""The demo, whole: real processes, a real fault, and nothing left behind."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.cli.shell import Shell
from tests.waits import eventually

ROOT = Path(__file__).parents[2]


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "tmp").mkdir()
    with Shell(os.environ | {"TMPDIR": str(tmp_path / "tmp")}) as shell:
        yield shell


def read_until(process, text):
    lines = []
    while text not in "".join(lines[-1:]):
        lines.append(process.stdout.readline())
        assert lines[-1], "".join(lines) + process.stderr.read()
    return "".join(lines)


def still_running(processes):
    alive = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


def test_the_team_fixes_the_shop_then_with_less_work_and_nothing_is_left_behind(shell, tmp_path):
    demo = shell.start("demo", "--exit")
    read_until(demo, "The shop breaks")
    children = psutil.Process(demo.pid).children(recursive=True)
    transcript = " ".join(demo.stdout.read().split())
    assert demo.wait() == 0, transcript + demo.stderr.read()
    expected = [
        "checkout is failing",
        'log-reader blames payments "Probably payments."',
        "chat-bot also blames payments",
        "Not promoted yet",
        'tracer blames database "The cause is the database."',
        "opens a conflict",
        "promotes database",
        "ended the transaction",
        "checkout is healthy again",
        "left to a person",
        "The shop breaks again",
        "log-reader points to database It recalls: [^─]* The cause was database",
        "promotes database",
        "checkout is healthy again",
        "rules that checkout/inc-2 was major",
        'demotes "close the ticket" .* they rest on checkout/inc-2 severity "minor"',
        'promotes "write a postmortem"',
    ]
    assert re.search(".*".join(expected), transcript), transcript
    assert "stops a loop: editor → writer → editor" in transcript
    assert "promotes payments" not in transcript
    assert re.search(r"parts probed 3 1 ", transcript), transcript
    first, second = re.search(r"observations about the cause (\d+) (\d+)", transcript).groups()
    assert int(second) < int(first)
    voices = re.findall(r"independent voices \((.*?)\)", transcript.partition("breaks again")[2])
    assert voices
    assert not re.search("log-reader|fixer", " ".join(voices))
    assert len(children) == 13 + (sys.platform == "linux")  # There the controller has its own.
    assert still_running(children) == []
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.slow
def test_a_lesson_that_no_longer_holds_is_ruled_out_and_the_suggested_commands_work(shell):
    demo = shell.start("demo", "incident", "--fault", "fraud-check", "--then", "payments")
    transcript = read_until(demo, "Ctrl-C stops")
    children = psutil.Process(demo.pid).children(recursive=True)
    first, _, second = transcript.partition("The shop breaks again")
    assert "The team found fraud-check" in first
    expected = "points to fraud-check.*rules out fraud-check.*The team found payments"
    assert re.search(expected, second, re.DOTALL), transcript
    assert "promotes fraud-check" not in second
    assert re.search(r"^  http://127\.0\.0\.1:\d+/\S*#\S+$", transcript, re.MULTILINE)
    shell.env["BLACKBOARD_DATA"] = shlex.split(re.search("BLACKBOARD_DATA=(.*)", transcript)[1])[0]
    suggested = re.findall(r"^  (?:uv run )?blackboard (?!watch)(.*)", transcript, re.MULTILINE)
    shown = "".join(shell(*shlex.split(text)) for text in suggested)
    assert "chat-bot   repeats it" in shown
    assert "The cause was fraud-check" in " ".join(shown.split())
    assert "a loop: editor → writer → editor" in shown
    demo.send_signal(signal.SIGINT)
    assert (demo.wait(), demo.stderr.read()) == (0, "")
    assert still_running(children) == []


@pytest.mark.slow
async def test_a_killed_demo_takes_its_processes_with_it(shell):
    demo = shell.start("demo")
    read_until(demo, "The shop breaks")
    children = psutil.Process(demo.pid).children(recursive=True)
    demo.kill()
    await eventually(lambda: not still_running(children), timeout=120)


def test_an_agent_that_dies_fails_the_demo(shell):
    demo = shell.start("demo", "--exit")
    read_until(demo, "The shop breaks")
    children = psutil.Process(demo.pid).children(recursive=True)
    next(child for child in children if child.cmdline()[-1].endswith("fixer.py")).kill()
    assert demo.wait() == 1
    assert 'The process "fixer" ended' in demo.stderr.read()
    assert still_running(children) == []


@pytest.mark.skipif(not shutil.which("uv"), reason="uv builds the wheel")
def test_a_wheel_runs_the_demo_and_takes_no_import_name_agents(shell, tmp_path):
    subprocess.run(["uv", "build", "-q", "--wheel", "-o", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    shell.env["PYTHONPATH"] = str(tmp_path / "site")

    def python(code):
        options = {"env": shell.env, "cwd": tmp_path, "capture_output": True, "text": True}
        return subprocess.run([sys.executable, "-c", code], **options)

    installed = {
        path.name for path in (tmp_path / "site").iterdir() if "dist-info" not in path.name
    }
    assert installed == {"blackboard", "controller", "namespaces"}
    found = python("from blackboard.cli.demos.stage import *; print(agents_folder())").stdout
    assert Path(found.strip()) == tmp_path / "site/blackboard/_agents"
    # Here the log is right.
    transcript = shell("demo", "--exit", "--fault", "payments", "--then", "database", cwd=tmp_path)
    first, _, second = transcript.partition("The shop breaks again")
    assert "The team found payments" in first
    assert "blames database" not in first
    assert "The team found database" in second
