"""Who is asked next."""

from random import Random

import pytest

from controller.corroboration.core.ask_order import ask_order
from controller.corroboration.core.weights import WeightedVote, Weights


@pytest.fixture(scope="module")
def weights():
    """Each source has been right on this many of 100 ruled topics."""
    weights = Weights()
    for topic in range(100):
        votes = [
            WeightedVote(name, "right" if topic < hits else name)
            for name, hits in {"best": 97, "peer": 97, "good": 85, "poor": 30}.items()
        ]
        weights.train("cause", [], votes, ruled_after="right")
    return weights


def first(weights, costs, **options):
    return {ask_order(costs, [], "cause", weights, Random(n), **options)[0] for n in range(30)}


def test_of_equally_reliable_agents_the_cheaper_is_first(weights):
    assert first(weights, {"best": 2, "peer": 1}) == {"peer"}
    assert first(weights, {"best": 1, "peer": 1}) == {"best", "peer"}


def test_a_poor_agent_is_not_first_even_if_it_is_free(weights):
    assert first(weights, {"best": 30, "poor": 0}) == {"best"}


def test_a_dispute_goes_to_the_best_agent(weights):
    costs = {"best": 30, "good": 1}
    assert first(weights, costs) == {"good"}
    assert first(weights, costs, is_disputed=True) == {"best"}


def test_an_unknown_cost_is_not_taken_as_free(weights):
    order = ask_order({"a": None, "b": 1, "c": 9}, [], "cause", weights, Random(0))
    assert order == ["b", "a", "c"]
