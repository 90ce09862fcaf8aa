"""Each parser gives a result or a clear error. `benchmarks/parsers.py` checks that it is linear."""

from random import Random

import pytest

from tests.parsers import PARSERS, run


@pytest.mark.parametrize("name", PARSERS)
def test_any_input_gives_a_result_or_a_clear_error(name):
    parser, random = PARSERS[name], Random(name)
    for _ in range(150):
        pieces = random.choices(parser.pieces, k=random.randint(0, 8))
        text = "".join(pieces) * random.choice([1, 1, 1, 1, 2, 40])
        run(parser, random.choice(parser.templates), text)
