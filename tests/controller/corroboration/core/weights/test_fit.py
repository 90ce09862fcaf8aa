import json
from random import Random

import pytest

from controller.corroboration.core.weights import TrainingSet, WeightedVote, Weights, refit
from tests.controller.corroboration.core.weights.crowds import (
    accuracy,
    collect,
    crowd,
    fitted,
    majority,
    train,
    with_copies,
)

MIXED = {"good1": 0.95, "good2": 0.9, "good3": 0.9} | {f"poor{i}": 0.4 for i in range(5)}
LETTERS = list("ABCDE")


@pytest.mark.parametrize("choices", [None, LETTERS])
def test_a_refit_finds_each_sources_accuracy_and_beats_a_vote(choices):
    board = crowd(MIXED, choices=choices)
    weights = fitted(board)
    for source, expected in MIXED.items():
        assert weights.reliability(source) == pytest.approx(expected, abs=0.07)
    assert accuracy(weights, board) > max(0.96, majority(board))


def test_reliability_is_learned_between_refits():
    weights = train(Weights(), crowd(MIXED))
    assert weights.reliability("good2") > 0.85
    assert weights.reliability("poor0") < 0.5
    assert weights.track_record("poor0")[0] == 300


def test_training_on_a_sample_ends_near_training_on_all():
    accuracies = {"a": 0.9, "b": 0.85, "c": 0.75, "d": 0.5}
    board = crowd(accuracies, topics=4000)
    full, sampled = train(Weights(), board), train(Weights(), board, Random(0))
    for source in accuracies:
        assert sampled.track_record(source) != full.track_record(source)
        assert sampled.track_record(source)[0] == pytest.approx(len(board), rel=0.15)
        assert sampled.reliability(source) == pytest.approx(full.reliability(source), abs=0.05)


def test_a_source_with_a_long_record_that_turns_bad_loses_reliability_without_a_refit():
    steady = {"a": 0.9, "b": 0.9, "c": 0.9}
    weights = fitted(crowd(steady | {"degraded": 0.9}, topics=2000))
    assert weights.reliability("degraded", "cause") > 0.85
    train(weights, crowd(steady | {"degraded": 0.1}, topics=2000, seed=1), Random(0))
    assert weights.reliability("degraded", "cause") == pytest.approx(0.5, abs=0.07)
    assert weights.reliability("a", "cause") > 0.85


@pytest.mark.parametrize(
    ("other", "ruled", "trains"), [("b", None, False), ("b", "x", True), ("new", None, True)]
)
def test_a_ruling_or_a_new_source_is_always_in_the_sample(other, ruled, trains):
    weights = fitted(crowd({"a": 0.9, "b": 0.9}, topics=2000))
    weights.take_changes()
    votes = [WeightedVote("a", "x"), WeightedVote(other, "x")]
    weights.train("cause", votes[:1], votes, ruled_after=ruled, sample_hash=1)
    assert bool(weights.take_changes()) == trains


def test_voting_alone_or_with_ones_own_replicas_earns_nothing():
    replicas = [WeightedVote("a", "x", factor=0.5), WeightedVote("b", "x", factor=0.5)]
    board = [("cause", [WeightedVote("a", "x")], "x"), ("cause", replicas, "x")] * 50
    for weights in (fitted(board), train(Weights(), board)):
        assert weights.track_record("a") == (0, 0)


def test_a_ruling_updates_reliability_at_once_and_its_withdrawal_moves_back():
    weights, votes = Weights(), [WeightedVote("a", "x"), WeightedVote("b", "y")]
    weights.train("cause", [], votes)
    before = weights.reliability("a")
    weights.train("cause", votes, votes, ruled_after="y")
    assert weights.reliability("a") < before < weights.reliability("b")
    ruled = weights.reliability("a")
    weights.train("cause", votes, votes, ruled_before="y")
    assert ruled < weights.reliability("a") == pytest.approx(before, abs=0.01)


@pytest.mark.parametrize("choices", [None, ["yes", "no"]])
def test_a_few_rulings_turn_a_wrong_majority(choices):
    board = with_copies(crowd({"h1": 0.95, "h2": 0.95, "liar": 0.05}, choices=choices), "liar", 3)
    assert accuracy(fitted(board, ruled=5), board) > 0.9


def test_reliability_is_per_attribute_where_there_is_evidence():
    others = {"c": 0.75, "d": 0.75, "e": 0.75}
    weights = fitted(
        crowd({"net": 0.95, "db": 0.3} | others, attribute="network")
        + crowd({"net": 0.3, "db": 0.95} | others, attribute="storage", seed=1)
    )
    assert (
        weights.reliability("net", "network") > 0.85 > 0.4 > weights.reliability("net", "storage")
    )
    assert weights.reliability("net", "unseen") == weights.reliability("net")
    chances = weights.weigh("storage", [WeightedVote("net", "x"), WeightedVote("db", "y")])
    assert chances["y"] > chances["x"]


def test_a_source_with_false_alarms_is_believed_when_it_reports_no_alarm():
    random = Random(2)
    board = crowd({"a": 0.85, "b": 0.85, "c": 0.85}, choices=["bad", "fine"], topics=600)
    for _, votes, truth in board:
        votes.append(WeightedVote("noisy", "bad" if random.random() < 0.6 else truth))
    weights = fitted(board)
    assert weights.weigh("cause", [WeightedVote("noisy", "fine")])["fine"] > 0.8
    assert weights.weigh("cause", [WeightedVote("noisy", "bad")])["bad"] < 0.7


def test_a_value_never_seen_before_can_win_on_an_attribute_with_few():
    weights = fitted(crowd(MIXED, choices=["up", "down"]))
    votes = [WeightedVote(source, "degraded") for source in ("good1", "good2", "good3")]
    assert weights.weigh("cause", votes)["degraded"] >= 0.9


def test_draws_favour_the_reliable_and_still_try_a_new_source():
    weights, random = fitted(crowd(MIXED)), Random(0)
    asked = [
        max(
            ["good2", "poor0", "new"],
            key=lambda source: weights.sample_reliability(source, "cause", random),
        )
        for _ in range(200)
    ]
    assert asked.count("good2") > asked.count("new") > asked.count("poor0") == 0


def test_resuming_from_stored_records_at_any_point_changes_nothing():
    board = with_copies(crowd(MIXED, choices=LETTERS, topics=90), "poor0", 2)
    steady, resumed, stored = Weights(), Weights(), {}
    for index, (attribute, votes, _) in enumerate(board):
        votes = [vote._replace(confidence=0.5 + index % 5 / 10) for vote in votes]
        for weights in (steady, resumed):
            weights.train(attribute, [], votes)
            if index % 25 == 24:
                weights.replace(refit(collect(board[index // 3 : index])))
        stored |= json.loads(json.dumps(resumed.take_changes(), allow_nan=False))
        resumed = Weights({key: record for key, record in stored.items() if record is not None})
        assert resumed.weigh(attribute, votes) == steady.weigh(attribute, votes)


def test_a_commit_holds_only_what_changed():
    weights = fitted(crowd(MIXED))
    weights.take_changes()
    weights.train("other", [], [WeightedVote("good1", "x"), WeightedVote("good2", "x")])
    assert list(weights.take_changes()) == Weights.record_keys(["good1", "good2"])


def test_a_forgotten_source_leaves_no_record_and_spares_a_longer_name():
    weights = fitted(crowd({"ann": 0.9, "anna": 0.6, "bob": 0.8}))
    kept = weights.reliability("anna", "cause")
    weights.take_changes()
    weights.forget("ann")
    assert list(weights.take_changes().values()) == [None, None]
    assert weights.reliability("ann", "cause") == Weights().reliability("ann")
    assert weights.reliability("anna", "cause") == kept


def test_records_stay_small_with_one_huge_topic_and_many_attributes():
    training = TrainingSet()
    training.add("crowded", (WeightedVote(f"s{index}", str(index % 7)) for index in range(20_000)))
    for index in range(20_000):
        training.add(f"attribute{index}", [WeightedVote("s0", "x"), WeightedVote("s1", "x")])
    records = refit(training)
    assert len(records) == 20_000
    assert max(len(json.dumps(record)) for record in records.values()) < 200


@pytest.mark.filterwarnings("error")
def test_a_refit_of_any_small_board_gives_finite_records():
    random = Random(3)
    for _ in range(120):
        training, values = TrainingSet(), "xyz"[: random.randint(1, 3)]
        for _ in range(random.choice([0, 1, 3, 60])):
            votes = [
                WeightedVote(
                    source,
                    random.choice(values),
                    random.choice([None, 0.0, 1.0]),
                    random.choice([1.0, 1.0, 1.0, 0.0, 1e-320]),
                    random.random() < 0.1,
                )
                for source in random.sample("abcde", random.randint(0, 5))
            ]
            training.add(random.choice("ppq"), votes, ruled=random.choice([*[None] * 6, "x", "w"]))
        records = refit(training)
        assert json.loads(json.dumps(records, allow_nan=False)) == refit(training)
