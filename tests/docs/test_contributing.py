"""The operation that CONTRIBUTING.md adds works, in a copy of the source."""

import os
import re
import shutil
import subprocess
import sys
import textwrap

from tests.docs.pages import ROOT, text_of

STEP = re.compile(r"^\d\. .*?`([\w/]+\.py)`.*?```python\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
IMPORTS = {
    "Request[": "from blackboard.model.operations.base import Request\n",
    "(CountClaims": "from blackboard.model.operations.claims import CountClaims\n",
}


def test_the_steps_add_a_working_operation(tmp_path):
    for folder in ("blackboard", "controller", "namespaces", "tests"):
        # Bytecode that another process is writing has a temporary name.
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.pyc.*"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    steps = STEP.findall(text_of(ROOT / "CONTRIBUTING.md"))
    assert len(steps) == 5
    for path, code in steps:
        file = tmp_path / path
        imports = "".join(line for use, line in IMPORTS.items() if use in code)
        # The client's method keeps its indent, and so joins the file's last class.
        added = code if "/client/" in path else textwrap.dedent(code)
        file.write_text(imports + (file.read_text() if file.exists() else "") + "\n" + added)
    command = [sys.executable, "-m", "pytest", steps[-1][0], "-k", "claims_are_counted"]
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    ran = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert "1 passed" in ran.stdout, ran.stdout + ran.stderr
