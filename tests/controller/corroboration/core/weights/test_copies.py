import pytest

from controller.corroboration.core.weights import WeightedVote
from tests.controller.corroboration.core.weights.crowds import (
    accuracy,
    crowd,
    fitted,
    majority,
    with_copies,
)

TEAM = {"a": 0.9, "b": 0.9, "c": 0.85, "d": 0.7, "e": 0.7, "weak": 0.55}
KINDS = pytest.mark.parametrize("choices", [None, list("ABCDE"), ["yes", "no"]])


@KINDS
def test_ten_clones_are_one_voice_and_do_not_outvote_the_rest(choices):
    board = with_copies(crowd(TEAM, choices=choices), "weak", 10)
    weights = fitted(board)
    cluster = {"weak", *(f"copy{index}" for index in range(10))}
    assert majority(board) < 0.65
    assert accuracy(weights, board) > 0.94
    assert len({weights.voice(source) for source in cluster}) == 1
    assert set(weights.copies("weak")) == cluster - {"weak"}
    assert (
        weights.weigh("cause", [WeightedVote(source, board[0][2]) for source in cluster])[
            board[0][2]
        ]
        < 0.8
    )


def test_careless_copiers_are_found_too():
    board = with_copies(crowd(TEAM | {"f": 0.7, "g": 0.7}), "weak", 10, fidelity=0.9)
    weights = fitted(board)
    assert accuracy(weights, board) > 0.95
    assert "weak" in weights.copies("copy3")


@KINDS
def test_clones_declared_as_a_group_cost_nothing(choices):
    clean = crowd(TEAM, choices=choices)
    board = with_copies(clean, "weak", 10, factor=1 / 11)
    assert accuracy(fitted(board), board) == pytest.approx(accuracy(fitted(clean), clean), abs=0.02)


@KINDS
@pytest.mark.parametrize(
    "team",
    [
        TEAM,
        {"a": 1, "b": 1},
        {"a": 1, "b": 1, "broken": 0},
        {"a": 1, "b": 1, "c": 0.7, "d": 0.7},
        {"a": 1, "b": 1, "c": 1, "d": 0.8, "e": 0.8, "f": 0.8, "g": 0.6},
    ],
)
def test_sources_that_agree_because_they_are_right_are_not_copiers(team, choices):
    board = crowd(team, choices=choices, topics=1000)
    weights = fitted(board)
    assert [weights.copies(source) for source in team] == [[]] * len(team)
    assert (
        weights.weigh("cause", [WeightedVote("a", board[0][2]), WeightedVote("b", board[0][2])])[
            board[0][2]
        ]
        > 0.9
    )


def test_a_large_cluster_names_only_a_few_of_its_members():
    weights = fitted(with_copies(crowd(TEAM, topics=150), "weak", 60))
    assert len(weights.copies("weak")) == 16
    assert weights.voice("copy59") == weights.voice("weak")


def test_one_agreement_among_guessers_does_not_make_copiers_of_two_that_always_agree():
    probes = [WeightedVote("probe1", "dns"), WeightedVote("probe2", "dns")]
    history = [("cause", [*probes, *(WeightedVote(s, s) for s in "abc")], "dns")] * 40
    last = [("cause", [*probes, *(WeightedVote(s, "disk") for s in "abc")], "dns")]
    weights = fitted(history + last)
    assert weights.copies("probe1") == []
    assert accuracy(weights, last) == 1
