import json
import subprocess
import sys
from pathlib import Path

from blackboard.recall.tokenizer import terms

WITHOUT_PYSTEMMER = """
import json, sys
from concurrent.futures import ThreadPoolExecutor
sys.modules["Stemmer"] = None
sys.setswitchinterval(1e-6)
from blackboard.recall.tokenizer import terms
with ThreadPoolExecutor(8) as pool:
    print(json.dumps(list(pool.map(terms, json.load(sys.stdin)))))
"""


def test_the_pure_python_stemmer_gives_the_same_terms_from_many_threads():
    page = Path(__file__).parents[2] / "docs/memory.md"
    lines = ["connections generously", *page.read_text("utf-8").splitlines()]
    command = [sys.executable, "-c", WITHOUT_PYSTEMMER]
    found = json.loads(subprocess.check_output(command, input=json.dumps(lines), text=True))
    assert found[0] == ["connect", "generous"]
    assert found == list(map(terms, lines))
