"""Drift, versions and muting."""

from random import Random

import pytest

from controller.corroboration.core.weights import WeightedVote, Weights, refit
from tests.controller.corroboration.core.weights.crowds import (
    crowd,
    fitted,
    in_order,
    refit_from,
    restarted,
    train,
)

TEAM = {"best": 0.97, "b": 0.88, "c": 0.85, "d": 0.8, "e": 0.75}
BROKEN = TEAM | {"best": 0.15}


def highest(weights):
    return max(TEAM, key=weights.reliability)


@pytest.mark.parametrize("choices", [None, ["yes", "no"]])
def test_a_source_that_breaks_is_reported_once_and_its_old_answers_keep_their_weight(choices):
    board = in_order(
        crowd(TEAM, topics=2000, choices=choices)
        + crowd(BROKEN, topics=100, choices=choices, seed=1)
    )
    weights = Weights()
    assert (refit_from(weights, board[:2000]), highest(weights)) == ([], "best")
    old = weights.weigh("cause", board[0][1][:2])

    [drift] = refit_from(weights, board[:2040])
    assert drift.source == "best"
    assert drift.since == pytest.approx(board[2000][1][0].seq, abs=25)
    assert drift.before > 0.9 > 0.3 > drift.after
    weights = restarted(weights)
    assert refit_from(weights, board) == []
    assert min(TEAM, key=weights.reliability) == "best"
    assert weights.weigh("cause", board[0][1][:2]) == pytest.approx(old, abs=0.02)


def test_a_source_that_recovers_is_trusted_again():
    board = in_order(crowd(TEAM) + crowd(BROKEN, seed=1) + crowd(TEAM, topics=100, seed=2))
    weights = Weights()
    refit_from(weights, board[:300])
    refit_from(weights, board[:600])
    [drift] = refit_from(weights, board)
    assert drift.after > drift.before
    assert highest(weights) == "best"


def test_steady_sources_raise_no_alarm():
    board = in_order(crowd(TEAM | {"coin": 0.5}, topics=10_000))
    weights, hashes = Weights(), Random(0)
    for start, end in [(0, 100), (100, 400), (400, 2000), (2000, 10_000)]:
        assert not train(weights, board[max(start, 2000) : end], hashes).suspects_drift
        assert refit_from(weights, board[:end]) == []


def test_harder_topics_are_no_drift():
    harder = {source: accuracy - 0.4 for source, accuracy in TEAM.items()}
    weights, board = Weights(), in_order(crowd(TEAM, topics=500) + crowd(harder, seed=1))
    assert refit_from(weights, board[:500]) == refit_from(weights, board) == []


def test_moving_to_an_attribute_that_it_is_bad_at_is_no_drift():
    weights, board = Weights(), in_order(crowd(TEAM) + crowd(BROKEN, attribute="other", seed=1))
    assert refit_from(weights, board[:300]) == refit_from(weights, board) == []


def test_a_break_in_a_long_record_calls_for_an_early_refit():
    weights = fitted(crowd(TEAM, topics=2000))
    assert train(weights, crowd(BROKEN, topics=200, seed=1), Random(0)).suspects_drift


def test_a_new_version_starts_from_the_old_record_and_soon_leaves_it():
    board = in_order(crowd(TEAM) + crowd(BROKEN, topics=12, seed=1))
    weights = Weights()
    refit_from(weights, board[:300])
    old = weights.weigh("cause", board[0][1][:2])
    assert weights.set_version("best", "2", board[300][1][0].seq)
    assert not weights.set_version("best", "2", 10**6)
    assert weights.track_record("best") == (0, 0)
    assert weights.reliability("best", "cause") > 0.9
    assert weights.weigh("cause", board[0][1][:2]) == old

    weights = restarted(train(weights, board[300:]))
    assert weights.reliability("best", "cause") < 0.5
    assert refit_from(weights, board) == []
    assert (weights.version("best"), weights.track_record("best")[0]) == ("2", 12)
    assert weights.reliability("best", "cause") < 0.5


def test_a_version_and_a_muting_outlast_a_refit_that_began_before_them():
    weights = Weights()
    training = weights.training_set()
    for attribute, votes, _ in in_order(crowd(TEAM)):
        training.add(attribute, votes)
    weights.set_version("best", "2", 5000)
    weights.set_muted("e", True)
    weights.replace(refit(training))
    assert (weights.version("best"), weights.track_record("best")) == ("2", (0, 0))
    assert weights.is_muted("e")
    assert weights.take_drifts() == []


def test_a_muted_source_counts_for_nothing_until_it_is_unmuted():
    board = crowd(TEAM, choices=list("ABC"))
    without = [(attribute, votes[1:], truth) for attribute, votes, truth in board]
    weights, votes = fitted(board), board[0][1]
    before, record, scores = (
        weights.weigh("cause", votes),
        weights.track_record("best"),
        weights.score("cause", votes),
    )

    assert weights.set_muted("best", True)
    assert not weights.set_muted("best", True)
    assert weights.is_stale(scores)
    assert weights.weigh("cause", votes) == weights.weigh("cause", votes[1:])
    assert weights.weigh("cause", [WeightedVote("best", "A")]) == {}
    refit_from(train(weights, board[:10]), board)
    assert weights.weigh("cause", votes) == pytest.approx(
        fitted(without).weigh("cause", votes[1:]), abs=1e-3
    )
    assert weights.track_record("best") == record

    weights = restarted(weights)
    assert weights.set_muted("best", False)
    refit_from(weights, board)
    assert weights.weigh("cause", votes) == before


def test_forgetting_a_source_erases_its_version_and_its_earlier_record():
    weights = fitted(crowd(TEAM))
    weights.set_version("best", "2", 1)
    weights.set_muted("best", True)
    weights.forget("best")
    assert not any(record for key, record in weights.take_changes().items() if "best" in key)
