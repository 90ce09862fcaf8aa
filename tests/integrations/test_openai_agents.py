import subprocess
import sys
from pathlib import Path

from tests.integrations.needs import needs

needs("agents")


def test_our_agents_folder_does_not_hide_the_sdk_even_in_the_checkout():
    code = "import importlib.util, blackboard; print(importlib.util.find_spec('agents').origin)"
    found = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2])
    assert Path(found.decode().strip()).with_name("function_schema.py").exists()
