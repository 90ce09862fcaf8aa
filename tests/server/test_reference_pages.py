"""The pages for operators name every setting and metric that there is, and no other."""

import re
import tomllib
from pathlib import Path

from blackboard.model import settings
from namespaces.redis.errors import ACL_RULES
from tests.metrics import scrape

DOCS = Path(__file__).parents[2] / "docs"


def first_cells(page):
    cells = re.findall(r"^\| (`.*?) \|", (DOCS / page).read_text(), re.MULTILINE)
    return {name for cell in cells for name in re.findall(r"`([\w.]+)`", cell)}


def test_every_setting_is_listed():
    tables = [(name, field.annotation) for name, field in settings.Settings.model_fields.items()]
    known = {f"{table}.{name}" for table, model in tables for name in model.model_fields}
    assert first_cells("configuration.md") == known


def test_the_example_config_files_are_valid():
    for page in ("configuration.md", "monitoring.md"):
        (example,) = re.findall(r"```toml\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
        settings.Settings.parse(tomllib.loads(example))


async def test_every_metric_is_listed(server, board):
    await board.observe("s", "a", 1)
    names = {key if isinstance(key, str) else key[0] for key in scrape(server)}
    # These have no sample until there is an agent or an error.
    names |= {"board_tasks", "board_agent_processes", "refusals_total"}
    assert first_cells("monitoring.md") == {n for n in names if "process_" not in n}


def test_the_acl_rules_are_those_that_are_tested():
    assert f"`{ACL_RULES}`" in (DOCS / "operating.md").read_text()
