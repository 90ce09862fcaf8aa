"""Files that are generated from the code, or that list its names, are current."""

import re
import subprocess
import sys

import blackboard
from scripts import generate_typescript
from tests.docs.pages import ROOT, text_of


def test_the_page_of_operations_is_current():
    command = [sys.executable, "-m", "blackboard.server.reference.markdown"]
    generated = subprocess.run(command, capture_output=True, check=True).stdout.decode()
    is_current = generated == text_of(ROOT / "docs/operations.md")
    assert is_current, "Run scripts/generate.sh"


def test_the_typescript_types_are_current():
    is_current = generate_typescript.generate() == text_of(generate_typescript.TARGET)
    assert is_current, "Run scripts/generate.sh"


def test_the_api_reference_lists_every_public_name():
    pages = "".join(map(text_of, (ROOT / "docs/api").glob("*.md")))
    listed = set(re.findall(r"^::: blackboard\.(\w+)$", pages, re.MULTILINE))
    assert set(blackboard.__all__) - listed == set()
