"""The Python blocks of each page run, top to bottom, against a fresh server."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted([ROOT / "README.md", *(ROOT / "docs").rglob("*.md")])
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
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


def name_of(page):
    return str(page.relative_to(ROOT))


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(text_of(p))], ids=name_of)
def test_the_code_of_a_page_runs(page, start_daemon, tmp_path):
    (tmp_path / "blocks.json").write_text(json.dumps(BLOCK.findall(text_of(page))))
    command = [sys.executable, "-c", RUNNER, "blocks.json"]
    ran = subprocess.run(
        command, cwd=tmp_path, env=start_daemon().env, capture_output=True, text=True, check=False
    )
    missing = re.search(r"No module named '(\w+)", ran.stderr)
    if ran.returncode and missing and missing[1] in EXTRAS:
        pytest.skip(f"{missing[1]} is not installed")
    assert ran.returncode == 0, ran.stdout + ran.stderr


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_between_pages_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text_of(page), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
