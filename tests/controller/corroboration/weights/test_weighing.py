import json
from random import Random

import pytest

from controller.corroboration.weights import Say, Tally, Weights
from tests.controller.corroboration.weights.crowds import crowd, fitted, with_copies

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


def fresh(*values, confidence=None):
    return [Say(f"new{index}", value, confidence) for index, value in enumerate(values)]


def random_says(random):
    return [
        Say(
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
def test_two_fresh_sources_that_agree_are_enough_on_any_board(weights, confidence, many):
    says = fresh("down", "down", confidence=confidence)
    assert weights.weigh("cause", says, many=many)["down"] >= 0.9
    assert weights.weigh("cause", says[:1], many=many)["down"] < 0.9


def test_two_unsure_sources_are_not_enough(weights):
    assert weights.weigh("cause", fresh("up", "up", confidence=0.4))["up"] < 0.9


def test_one_against_one_is_a_tie_and_two_against_one_only_a_lead(weights):
    tie = weights.weigh("cause", fresh("up", "down"))
    lead = weights.weigh("cause", fresh("up", "up", "down"))
    assert tie["up"] == tie["down"] < 0.5 < lead["up"] < 0.9


def test_each_agreeing_source_adds_confidence():
    chances = [Weights().weigh("cause", fresh(*["up"] * n, "down"))["up"] for n in range(1, 60)]
    assert chances == sorted(set(chances))
    assert chances[5] > 0.9


def test_faded_says_give_way_to_new_ones():
    old = [Say("a", "down", factor=0.03), Say("b", "down", factor=0.03)]
    assert Weights().weigh("status", old + fresh("up", "up"))["up"] >= 0.9


def test_a_refutation_lowers_its_value_and_not_the_rival():
    says = fresh("dns", "disk")
    before = Weights().weigh("cause", says)
    after = Weights().weigh("cause", [*says, Say("z", "disk", refutes=True)])
    assert after["disk"] < before["disk"]
    assert after["dns"] > before["dns"]


def test_values_of_a_many_topic_do_not_compete():
    both = Weights().weigh("needs", fresh("db", "db", "cache", "cache"), many=True)
    assert (
        both["db"] == both["cache"] == Weights().weigh("needs", fresh("db", "db"), many=True)["db"]
    )


def test_habitual_certainty_earns_nothing():
    board = [
        (attribute, [say._replace(confidence=1.0) if say.source == "a" else say for say in says], t)
        for attribute, says, t in crowd({"a": 0.7, "b": 0.85, "c": 0.8, "d": 0.8})
    ]
    chances = fitted(board).weigh("cause", [Say("a", "x", 1.0), Say("b", "y", 0.8)])
    assert chances["y"] > chances["x"]


def test_good_sources_are_enough_where_wrong_answers_never_coincide():
    random = Random(0)
    board = [
        (
            "price",
            [Say(s, "ok" if random.random() < 0.85 else str(random.random())) for s in TEAM],
            "",
        )
        for _ in range(3000)
    ]
    assert fitted(board).weigh("price", [Say("a", "x"), Say("b", "x")])["x"] >= 0.9


def test_any_says_give_probabilities_whatever_their_order(weights):
    random = Random(0)
    for _ in range(300):
        says = random_says(random)
        chances = weights.weigh("cause", says)
        assert set(chances) == {say.value for say in says}
        assert min(chances.values()) >= 0
        assert sum(chances.values()) <= 1 + 1e-9
        assert weights.weigh("cause", reversed(says)) == pytest.approx(chances)


@pytest.mark.parametrize("many", [False, True])
def test_a_stored_tally_follows_changes_as_a_full_weighing_does(weights, many):
    random = Random(1)
    for _ in range(100):
        # Between full weighings, copiers' shares are exact only if they weigh the same.
        says = [
            say._replace(confidence=None) if weights.copies(say.source) else say
            for say in random_says(random)
        ]
        tally = weights.tally("cause", [], many=many)
        for say in [Say("e2", "gone"), *says]:
            weights.count(tally, say)
            tally = Tally.from_record(json.loads(json.dumps(tally.to_record())))
        weights.uncount(tally, Say("e2", "gone"))
        whole = weights.weigh("cause", says, many=many)
        assert weights.probabilities(tally) == pytest.approx(whole, abs=1e-6)


def test_a_huge_topic_is_weighed_in_full_only_as_it_grows_by_a_fraction():
    weights, says, weighed = Weights(), [], 0
    tally = weights.tally("cause", says)
    for index in range(20_000):
        says.append(Say(f"s{index}", "up" if index % 10 else "down"))
        weights.count(tally, says[-1])
        if weights.is_stale(tally):
            tally, weighed = weights.tally("cause", says), weighed + len(says)
    assert weighed < 10 * len(says)
    assert weights.probabilities(tally)["up"] > 0.9
    assert len(json.dumps(tally.to_record())) < 500
