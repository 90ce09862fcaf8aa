"""The code blocks of each page work: first its Python, then its shell, against a fresh server."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import closing

import pytest

from blackboard.model.settings import Settings
from tests.docs.pages import PAGES, blocks_of, languages_of, name_of, pages_with, text_of
from tests.docs.shell import Shell, commands_of

EXTRAS = ("anthropic", "crewai", "langgraph", "langchain_core", "mcp", "agents")

# Each block is compiled alone, so that a sync one runs outside any event loop, as a user's would.
RUNNER = """
import ast, asyncio, inspect, json, sys, linecache
with asyncio.Runner() as runner:
    for number, block in enumerate(json.load(open(sys.argv[1])), 1):
        name = f"block {number}"
        linecache.cache[name] = (len(block), None, block.splitlines(True), name)
        result = eval(compile(block, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), globals())
        if inspect.iscoroutine(result):
            runner.run(result)
"""


def run_python(page, daemon, folder):
    (folder / "blocks.json").write_text(json.dumps(blocks_of(page, "python")))
    command = [sys.executable, "-c", RUNNER, "blocks.json"]
    ran = subprocess.run(command, cwd=folder, env=daemon.env, capture_output=True, text=True)
    missing = re.search(r"No module named '(\w+)", ran.stderr)
    if ran.returncode and missing and missing[1] in EXTRAS:
        pytest.skip(f"{missing[1]} is not installed")
    assert ran.returncode == 0, ran.stdout + ran.stderr


@pytest.mark.parametrize("page", pages_with("python", "sh"), ids=name_of)
def test_the_code_of_a_page_runs(page, start_daemon, tmp_path):
    daemon = start_daemon()
    if page.name != "CONTRIBUTING.md":  # Its Python is pieces of modules: see test_contributing.py.
        run_python(page, daemon, tmp_path)
    with closing(Shell(page, daemon, tmp_path)) as shell:
        for command in commands_of(page):
            if command.startswith("curl") and not shutil.which("curl"):
                pytest.skip("curl is not installed")
            shell.run(command)


@pytest.mark.parametrize("page", pages_with("toml"), ids=name_of)
def test_the_config_files_of_a_page_are_accepted(page):
    for block in blocks_of(page, "toml"):
        tables = tomllib.loads(block)
        assert Settings.parse(tables).model_fields_set == tables.keys()


@pytest.mark.parametrize("page", pages_with("json"), ids=name_of)
def test_the_json_of_a_page_parses(page):
    for rest in blocks_of(page, "json"):
        while rest := rest.lstrip():
            value, end = json.JSONDecoder().raw_decode(rest)
            assert isinstance(value, dict)
            rest = rest[end:]


def test_no_block_is_in_a_language_that_goes_unchecked():
    # tests/typescript runs the TypeScript. The rest is not code.
    known = {"python", "ts", "sh", "toml", "json", "csv", "text", "diff", ""}
    assert {language for page in PAGES for language in languages_of(page)} <= known


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_between_pages_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text_of(page), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
