import pytest

from blackboard.model.topics.choices import choices_of
from blackboard.model.values import value_key
from tests.topics import findings_summary


async def test_text_counts_as_its_choice_under_a_policy_that_is_set_later(board, team):
    for name, value in zip("abcd", ["1", 1, "1.0", "7"], strict=True):
        await team[name].observe("checkout", "cause", value, confidence=0.9)
    await board.set_policy("cause", choices=[0, 1, 2])
    assert await findings_summary(board) == [(1, "promoted", 3), ("7", "rejected", 1)]
    assert len((await board.topic("checkout", "cause")).findings[0].observations) == 3
    await board.make_ruling("checkout", "cause", "2", reason="Typed at a prompt")
    assert await board.get("checkout", "cause") == 2


@pytest.mark.parametrize(
    ("choices", "value", "expected"),
    [
        ([0.5, -2], "0,50", 0.5),
        ([0.5, -2], " -2.0", -2),
        ([True, False], "No", False),
        ([1, True], "1", 1),
        ([1, "1"], "1", "1"),
        (["1", "2"], 2, "2"),
        ([[1, 2], None], "[1,2]", [1, 2]),
        ([2**64 + 1], str(2**64 + 1), 2**64 + 1),
        ([2**64 + 1], str(2**64), None),
        ([7], "007", None),
        ([1], "1,000", None),
        (["1.10"], 1.1, None),
    ],
)
def test_a_value_counts_only_as_a_choice_that_it_clearly_spells(choices, value, expected):
    key = choices_of(choices).key_of(value)
    assert key == (None if expected is None else value_key(expected))
