import json
from dataclasses import asdict
from random import Random

import pytest

from controller.corroboration.core.weights import TopicScores, WeightedVote, Weights
from tests.controller.corroboration.core.weights.crowds import crowd, fitted, with_copies

TEAM = {"a": 0.9, "b": 0.8, "c": 0.7, "d": 0.6, "e": 0.5}
BOARDS = {
    "empty": list,
    "little history": lambda: crowd(TEAM, topics=3, choices=["up", "down"]),
    "two values": lambda: crowd(TEAM, choices=["up", "down"]),
    "nearly always up": lambda: crowd(TEAM, choices=["up"] * 30 + ["down"]),
    "open values": lambda: crowd(TEAM),
    "copiers": lambda: with_copies(crowd(TEAM, choices=["up", "down", "slow"]), "d", 3),
}


@pytest.fixture(scope="module", params=BOARDS)
def weights(request):
    return fitted(BOARDS[request.param]())


def from_new_sources(*values, confidence=None):
    return [WeightedVote(f"new{index}", value, confidence) for index, value in enumerate(values)]


def random_votes(random):
    return [
        WeightedVote(
            source,
            random.choice(["up", "down", "odd"]),
            random.choice([None, 0.0, 0.5, 1.0]),
            random.choice([1.0, 1.0, 0.3, 0.0]),
            random.random() < 0.2,
        )
        for source in random.sample([*TEAM, "copy0", "copy1", "new"], random.randint(1, 8))
    ]


@pytest.mark.parametrize("confidence", [None, 0.8])
@pytest.mark.parametrize("many", [False, True])
def test_two_new_sources_that_agree_are_enough_on_any_board(weights, confidence, many):
    votes = from_new_sources("down", "down", confidence=confidence)
    assert weights.weigh("cause", votes, many=many)["down"] >= 0.9
    assert weights.weigh("cause", votes[:1], many=many)["down"] < 0.9


def test_two_unsure_sources_are_not_enough(weights):
    assert weights.weigh("cause", from_new_sources("up", "up", confidence=0.4))["up"] < 0.9


def test_one_against_one_is_a_tie_and_two_against_one_only_a_lead(weights):
    tie = weights.weigh("cause", from_new_sources("up", "down"))
    lead = weights.weigh("cause", from_new_sources("up", "up", "down"))
    assert tie["up"] == tie["down"] < 0.5 < lead["up"] < 0.9


def test_each_agreeing_source_adds_confidence():
    chances = [
        Weights().weigh("cause", from_new_sources(*["up"] * n, "down"))["up"] for n in range(1, 60)
    ]
    assert chances == sorted(set(chances))
    assert chances[5] > 0.9


def test_faded_votes_give_way_to_new_ones():
    old = [WeightedVote("a", "down", factor=0.03), WeightedVote("b", "down", factor=0.03)]
    assert Weights().weigh("status", old + from_new_sources("up", "up"))["up"] >= 0.9


def test_a_refutation_lowers_its_value_and_not_the_rival():
    votes = from_new_sources("dns", "disk")
    before = Weights().weigh("cause", votes)
    after = Weights().weigh("cause", [*votes, WeightedVote("z", "disk", refutes=True)])
    assert after["disk"] < before["disk"]
    assert after["dns"] > before["dns"]


def test_values_of_a_many_topic_do_not_compete():
    both = Weights().weigh("needs", from_new_sources("db", "db", "cache", "cache"), many=True)
    assert (
        both["db"]
        == both["cache"]
        == Weights().weigh("needs", from_new_sources("db", "db"), many=True)["db"]
    )


def test_habitual_certainty_earns_nothing():
    board = [
        (
            attribute,
            [vote._replace(confidence=1.0) if vote.source == "a" else vote for vote in votes],
            t,
        )
        for attribute, votes, t in crowd({"a": 0.7, "b": 0.85, "c": 0.8, "d": 0.8})
    ]
    chances = fitted(board).weigh(
        "cause", [WeightedVote("a", "x", 1.0), WeightedVote("b", "y", 0.8)]
    )
    assert chances["y"] > chances["x"]


def test_good_sources_are_enough_where_wrong_answers_never_coincide():
    random = Random(0)
    board = [
        (
            "price",
            [
                WeightedVote(s, "ok" if random.random() < 0.85 else str(random.random()))
                for s in TEAM
            ],
            "",
        )
        for _ in range(3000)
    ]
    assert (
        fitted(board).weigh("price", [WeightedVote("a", "x"), WeightedVote("b", "x")])["x"] >= 0.9
    )


def test_any_votes_give_probabilities_whatever_their_order(weights):
    random = Random(0)
    for _ in range(300):
        votes = random_votes(random)
        chances = weights.weigh("cause", votes)
        assert set(chances) == {vote.value for vote in votes}
        assert min(chances.values()) >= 0
        assert sum(chances.values()) <= 1 + 1e-9
        assert weights.weigh("cause", reversed(votes)) == pytest.approx(chances)


@pytest.mark.parametrize("many", [False, True])
def test_stored_scores_follow_changes_as_a_full_weighing_does(weights, many):
    random = Random(1)
    for _ in range(100):
        # Between full weighings, copiers' shares are exact only if they weigh the same.
        votes = [
            vote._replace(confidence=None) if weights.copies(vote.source) else vote
            for vote in random_votes(random)
        ]
        scores = weights.score("cause", [], many=many)
        for vote in [WeightedVote("e2", "gone"), *votes]:
            weights.update(scores, vote, 1)
            scores = TopicScores(**json.loads(json.dumps(asdict(scores))))
        weights.update(scores, WeightedVote("e2", "gone"), -1)
        whole = weights.weigh("cause", votes, many=many)
        assert weights.probabilities(scores) == pytest.approx(whole, abs=1e-6)


def test_a_huge_topic_is_weighed_in_full_only_as_it_grows_by_a_fraction():
    weights, votes, weighed = Weights(), [], 0
    scores = weights.score("cause", votes)
    for index in range(20_000):
        votes.append(WeightedVote(f"s{index}", "up" if index % 10 else "down"))
        weights.update(scores, votes[-1], 1)
        if weights.is_stale(scores):
            scores, weighed = weights.score("cause", votes), weighed + len(votes)
    assert weighed < 10 * len(votes)
    assert weights.probabilities(scores)["up"] > 0.9
    assert len(json.dumps(asdict(scores))) < 500
