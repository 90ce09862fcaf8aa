"""Confidence follows the evidence: no higher and no lower."""

from random import Random
from statistics import fmean

import pytest

from controller.corroboration.core.weights import WeightedVote, Weights
from tests.controller.corroboration.core.weights.crowds import (
    accuracy,
    crowd,
    fitted,
    labelled,
    majority,
    train,
)

INDEPENDENT = {"a": 0.95, "b": 0.85, "c": 0.8}


def leaders(weights, board):
    """Each topic's best confidence, and whether that value is right."""
    weighed = [(weights.weigh(attribute, votes), truth) for attribute, votes, truth in board]
    return [(max(p.values()), max(p, key=p.get) == truth) for p, truth in weighed]


def two_against_one(board):
    return [topic for topic in board if len({vote.value for vote in topic[1]}) == 2]


@pytest.mark.parametrize("learn", [fitted, lambda board: train(Weights(), board)])
@pytest.mark.parametrize(
    ("values", "agreed"),
    [("open", 0), ("open", 100), ("fixed", 0), ("alternating", 0), ("alternating", 100)],
)
@pytest.mark.parametrize("sides", [("a", "b"), ("ac", "bd")])
def test_sides_that_only_ever_tie_stay_even(learn, agreed, values, sides):
    def topic(number, stated=0.8, agree=False):
        pair = {"open": (f"x{number}", f"y{number}"), "fixed": "xy"}.get(values)
        pair = pair or ("xy", "yx")[number % 2]
        votes = [WeightedVote(source, pair[0], 0.8) for source in sides[0]]
        return "cause", votes + [WeightedVote(s, pair[not agree], stated) for s in sides[1]], None

    board = [topic(0, stated=0.7), *(topic(n, agree=n > 45) for n in range(1, 46 + agreed))]
    weights = learn(board)
    assert weights.reliability("a") == pytest.approx(weights.reliability("b"), abs=0.06)
    one, other = weights.weigh("cause", board[1][1]).values()
    assert max(one, other) < 0.9
    assert one == pytest.approx(other, abs=0.15)


def test_a_record_from_other_topics_still_decides_a_tie():
    board = crowd({"a": 0.95, "c": 0.8, "d": 0.8}) + crowd({"a": 1, "b": 0}, topics=45, seed=1)
    assert accuracy(fitted(board), board[-45:]) == 1


@pytest.mark.parametrize("choices", [None, list("ABCDEF")])
def test_two_independent_sources_against_one_are_rated_about_as_they_deserve(choices):
    board = crowd(INDEPENDENT, topics=1000, choices=choices)
    for weights, margin in ((fitted(board), 0.1), (labelled(board, 100), 0.05)):
        confidences, right = zip(*leaders(weights, two_against_one(board[100:])), strict=True)
        assert fmean(confidences) == pytest.approx(fmean(right), abs=margin)
        assert fmean(confidence >= 0.9 for confidence in confidences) > 0.5


def test_sources_that_fail_on_the_same_topics_are_not_taken_for_independent():
    team = "abcd"
    steady = crowd(dict.fromkeys(team, 0.87), topics=1000)
    uneven = crowd(dict.fromkeys(team, 0.99), topics=750) + crowd(
        dict.fromkeys(team, 0.5), topics=250
    )
    votes = [WeightedVote(source, value) for source, value in zip("abc", "xxy", strict=True)]
    assert (
        fitted(uneven).weigh("cause", votes)["x"] < 0.8 < fitted(steady).weigh("cause", votes)["x"]
    )


@pytest.mark.parametrize("choices", [None, ["dns", "disk"]])
@pytest.mark.parametrize("many", [False, True])
@pytest.mark.parametrize("sources", ["abcd", "wxyz", [f"new{n}" for n in range(30)]])
def test_sources_that_doubt_their_own_answer_are_taken_at_their_word(choices, many, sources):
    weights = fitted(crowd(dict.fromkeys("abcd", 0.9), choices=choices))
    votes = [WeightedVote(source, "dns", 0.1) for source in sources]
    assert weights.weigh("cause", votes, many=many)["dns"] < 0.6


def test_doubting_sources_count_once_they_have_been_right_in_spite_of_it():
    board = [
        (attribute, [vote._replace(confidence=0.1) for vote in votes], truth)
        for attribute, votes, truth in crowd(dict.fromkeys("abcd", 0.9))
    ]
    votes = [WeightedVote(source, "dns", 0.1) for source in "abcd"]
    assert fitted(board[:2]).weigh("cause", votes)["dns"] < 0.8
    assert fitted(board).weigh("cause", votes)["dns"] > 0.9


def test_equal_sources_with_few_answers_a_topic_do_as_well_as_a_vote():
    random = Random(0)
    board = crowd({f"s{n}": 0.75 for n in range(200)}, topics=1, choices=["x", "y"])
    names = [vote.source for vote in board[0][1]]
    board = [
        (
            attribute,
            [v._replace(source=s) for v, s in zip(votes, random.sample(names, 3), strict=True)],
            t,
        )
        for attribute, votes, t in crowd(
            dict.fromkeys("abc", 0.75), topics=2000, choices=["x", "y"]
        )
    ]
    assert accuracy(fitted(board), board) > majority(board) - 0.01


def test_a_habit_of_two_busy_sources_is_not_taken_for_the_rare_value():
    random, board = Random(0), []
    for _ in range(1500):
        truth, tempting = "yes" if random.random() < 0.15 else "no", random.random() < 0.25
        votes = []
        for source in "abcde":
            value = truth if random.random() < 0.8 else {"yes": "no", "no": "yes"}[truth]
            votes.append(
                WeightedVote(
                    source,
                    "yes" if tempting and source in "ab" and random.random() < 0.6 else value,
                )
            )
        board.append(("cause", votes, truth))
    assert accuracy(fitted(board), board) > majority(board)
