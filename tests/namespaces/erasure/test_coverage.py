import re
from pathlib import Path

import namespaces
from namespaces.erasure.coverage import ERASERS, KEPT, SERVER_KEYS
from namespaces.redis.scripts import board_keys

FIX = "Say in namespaces/erasure/coverage.py how erasure treats each key, once."


def test_erasure_covers_every_key_of_a_board():
    assert sorted(" ".join([*ERASERS.values(), *KEPT]).split()) == sorted(board_keys()), FIX


def test_erasure_covers_every_key_of_the_server():
    files = Path(namespaces.__file__).parent.rglob("*")
    source = "".join(file.read_text("utf-8") for file in files if file.suffix in (".py", ".lua"))
    tags = set(re.findall(r"""["']bb:\{+([a-z_]+)""", source)) - {"b"}
    assert tags == set(SERVER_KEYS), FIX
