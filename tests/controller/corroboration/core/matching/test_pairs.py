"""The rules on model-written pairs. The files are in `pairs/`."""

import pytest

from benchmarks.matching_pairs_files import DIFFERENT, read_pairs
from controller.corroboration.core.matching import Matcher, Verdict


def test_no_rule_joins_values_that_differ_in_meaning():
    pairs = [pair for name in DIFFERENT for pair in read_pairs(name)]
    assert len(pairs) >= 500
    joined = [(pair.first, pair.second) for pair in pairs if pair.is_ever_joined()]
    assert joined == [("3.10", "3.1"), ("6.1", "6.10")]  # As numbers they are equal.


def test_versions_are_not_read_as_numbers_in_an_answer():
    matcher = Matcher("answer", question="Which version has the bug?")
    assert matcher.compare(matcher.parse("3.10"), matcher.parse("3.1")) is not Verdict.MATCH


@pytest.mark.parametrize("rule", ["text", "number", "date", "boolean", "answer"])
def test_wordings_of_one_value_are_joined(rule):
    pairs = [pair for pair in read_pairs("same") if pair.section == rule]
    assert pairs
    assert [pair for pair in pairs if not pair.is_joined(rule)] == []
