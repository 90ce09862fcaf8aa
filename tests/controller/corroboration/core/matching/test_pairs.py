"""The rules on model-written pairs. The files are in `pairs/`."""

import pytest

from benchmarks.matching_pairs_files import read_pairs


def test_at_most_one_in_a_hundred_different_pairs_is_joined_under_any_rule():
    pairs = read_pairs("different")
    joined = [pair for pair in pairs if pair.is_ever_joined()]
    assert len(joined) <= len(pairs) // 100, joined


@pytest.mark.parametrize("rule", ["text", "number", "date", "boolean", "answer"])
def test_wordings_of_one_value_are_joined(rule):
    pairs = [pair for pair in read_pairs("same") if pair.section == rule]
    assert pairs
    assert [pair for pair in pairs if not pair.is_joined(rule)] == []
