import json
from random import Random

import pytest

from controller.corroboration.weights import Evidence, Say, Weights, refit
from tests.controller.corroboration.weights.crowds import (
    accuracy,
    collect,
    crowd,
    fitted,
    majority,
    with_copies,
)

MIXED = {"good1": 0.95, "good2": 0.9, "good3": 0.9} | {f"poor{i}": 0.4 for i in range(5)}
LETTERS = list("ABCDE")


def teach(weights, board, lots=None):
    for attribute, says, _ in board:
        lot = lots and lots.getrandbits(32)
        for count in range(len(says)):
            weights.teach(attribute, says[:count], says[: count + 1], lot=lot)
    return weights


@pytest.mark.parametrize("choices", [None, LETTERS])
def test_a_refit_finds_each_sources_accuracy_and_beats_a_vote(choices):
    board = crowd(MIXED, choices=choices)
    weights = fitted(board)
    for source, expected in MIXED.items():
        assert weights.reliability(source) == pytest.approx(expected, abs=0.07)
    assert accuracy(weights, board) > max(0.96, majority(board))


def test_reliability_is_learned_between_refits():
    weights = teach(Weights(), crowd(MIXED))
    assert weights.reliability("good2") > 0.85
    assert weights.reliability("poor0") < 0.5
    assert weights.track_record("poor0")[0] == 300


def test_teaching_from_a_sample_ends_near_teaching_from_all():
    accuracies = {"a": 0.9, "b": 0.85, "c": 0.75, "d": 0.5}
    board = crowd(accuracies, topics=4000)
    full, sampled = teach(Weights(), board), teach(Weights(), board, Random(0))
    for source in accuracies:
        assert sampled.track_record(source) != full.track_record(source)
        assert sampled.track_record(source)[0] == pytest.approx(len(board), rel=0.15)
        assert sampled.reliability(source) == pytest.approx(full.reliability(source), abs=0.05)


def test_a_seasoned_source_that_turns_bad_loses_trust_without_a_refit():
    steady = {"a": 0.9, "b": 0.9, "c": 0.9}
    weights = fitted(crowd(steady | {"turncoat": 0.9}, topics=2000))
    assert weights.reliability("turncoat", "cause") > 0.85
    teach(weights, crowd(steady | {"turncoat": 0.1}, topics=2000, seed=1), Random(0))
    assert weights.reliability("turncoat", "cause") == pytest.approx(0.5, abs=0.07)
    assert weights.reliability("a", "cause") > 0.85


@pytest.mark.parametrize(
    ("other", "ruled", "teaches"), [("b", None, False), ("b", "x", True), ("new", None, True)]
)
def test_a_ruling_or_a_newcomer_teaches_whatever_the_lot(other, ruled, teaches):
    weights = fitted(crowd({"a": 0.9, "b": 0.9}, topics=2000))
    weights.take_changes()
    says = [Say("a", "x"), Say(other, "x")]
    weights.teach("cause", says[:1], says, ruled_after=ruled, lot=1)
    assert bool(weights.take_changes()) == teaches


def test_speaking_alone_or_with_ones_own_replicas_earns_nothing():
    replicas = [Say("a", "x", factor=0.5), Say("b", "x", factor=0.5)]
    board = [("cause", [Say("a", "x")], "x"), ("cause", replicas, "x")] * 50
    for weights in (fitted(board), teach(Weights(), board)):
        assert weights.track_record("a") == (0, 0)


def test_a_ruling_teaches_at_once_and_its_withdrawal_moves_back():
    weights, says = Weights(), [Say("a", "x"), Say("b", "y")]
    weights.teach("cause", [], says)
    before = weights.reliability("a")
    weights.teach("cause", says, says, ruled_after="y")
    assert weights.reliability("a") < before < weights.reliability("b")
    ruled = weights.reliability("a")
    weights.teach("cause", says, says, ruled_before="y")
    assert ruled < weights.reliability("a") <= before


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
    chances = weights.weigh("storage", [Say("net", "x"), Say("db", "y")])
    assert chances["y"] > chances["x"]


def test_a_source_that_cries_wolf_is_believed_when_it_does_not():
    random = Random(2)
    board = crowd({"a": 0.85, "b": 0.85, "c": 0.85}, choices=["bad", "fine"], topics=600)
    for _, says, truth in board:
        says.append(Say("wolf", "bad" if random.random() < 0.6 else truth))
    weights = fitted(board)
    assert weights.weigh("cause", [Say("wolf", "fine")])["fine"] > 0.8
    assert weights.weigh("cause", [Say("wolf", "bad")])["bad"] < 0.7


def test_a_value_never_seen_before_can_win_on_an_attribute_with_few():
    weights = fitted(crowd(MIXED, choices=["up", "down"]))
    says = [Say(source, "degraded") for source in ("good1", "good2", "good3")]
    assert weights.weigh("cause", says)["degraded"] >= 0.9


def test_draws_favour_the_reliable_and_still_try_a_stranger():
    weights, random = fitted(crowd(MIXED)), Random(0)
    asked = [
        max(["good2", "poor0", "new"], key=lambda source: weights.draw(source, "cause", random))
        for _ in range(200)
    ]
    assert asked.count("good2") > asked.count("new") > asked.count("poor0") == 0


def test_resuming_from_stored_records_at_any_point_changes_nothing():
    board = with_copies(crowd(MIXED, choices=LETTERS, topics=90), "poor0", 2)
    steady, resumed, stored = Weights(), Weights(), {}
    for index, (attribute, says, _) in enumerate(board):
        says = [say._replace(confidence=0.5 + index % 5 / 10) for say in says]
        for weights in (steady, resumed):
            weights.teach(attribute, [], says)
            if index % 25 == 24:
                weights.adopt(refit(collect(board[index // 3 : index])))
        stored |= json.loads(json.dumps(resumed.take_changes(), allow_nan=False))
        resumed = Weights({key: record for key, record in stored.items() if record is not None})
        assert resumed.weigh(attribute, says) == steady.weigh(attribute, says)


def test_a_commit_holds_only_what_changed():
    weights = fitted(crowd(MIXED))
    weights.take_changes()
    weights.teach("other", [], [Say("good1", "x"), Say("good2", "x")])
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
    evidence = Evidence()
    evidence.add("crowded", [])
    evidence.extend(Say(f"s{index}", str(index % 7)) for index in range(20_000))
    for index in range(20_000):
        evidence.add(f"attribute{index}", [Say("s0", "x"), Say("s1", "x")])
    records = refit(evidence).records
    assert len(records) == 20_000
    assert max(len(json.dumps(record)) for record in records.values()) < 200


@pytest.mark.filterwarnings("error")
def test_a_refit_of_any_small_board_gives_finite_records():
    random = Random(3)
    for _ in range(120):
        evidence, values = Evidence(), "xyz"[: random.randint(1, 3)]
        for _ in range(random.choice([0, 1, 3, 60])):
            says = [
                Say(
                    source,
                    random.choice(values),
                    random.choice([None, 0.0, 1.0]),
                    random.choice([1.0, 1.0, 1.0, 0.0, 1e-320]),
                    random.random() < 0.1,
                )
                for source in random.sample("abcde", random.randint(0, 5))
            ]
            evidence.add(random.choice("ppq"), says, ruled=random.choice([*[None] * 6, "x", "w"]))
        records = refit(evidence).records
        assert json.loads(json.dumps(records, allow_nan=False)) == refit(evidence).records
