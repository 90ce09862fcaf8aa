from random import Random

import pytest

from controller.corroboration.core.weights import Label, TrainingSet, WeightedVote, Weights, refit
from tests.controller.corroboration.core.weights.crowds import (
    accuracy,
    answer,
    crowd,
    fitted,
    labelled,
)

LETTERS = list("ABCDE")


def panel(topics=600):
    """One good source, and nine weak ones that fall for the same wrong answer on hard topics."""
    random, board = Random(0), []
    for _ in range(topics):
        truth, lure = random.sample(LETTERS, 2)
        is_hard = random.random() < 0.35
        votes = [WeightedVote("good", answer(random, truth, 0.92, LETTERS))]
        for number in range(9):
            falls = is_hard and random.random() < 0.6
            votes.append(
                WeightedVote(
                    f"weak{number}", lure if falls else answer(random, truth, 0.6, LETTERS)
                )
            )
        board.append(("cause", votes, truth))
    return board


def two_blocs():
    """Four good sources, six weak ones, and ten careless clones of a source that guesses."""
    random, board = Random(0), []
    for _ in range(230):
        truth, lure = random.sample(LETTERS, 2)
        guess = answer(random, truth, 0.3, [letter for letter in LETTERS if letter != lure])
        votes = [WeightedVote(f"good{n}", answer(random, truth, 0.95, LETTERS)) for n in range(4)]
        weak = random.sample([truth, guess, lure] * 2, 6)
        for n in range(6):
            votes.append(WeightedVote(f"weak{n}", weak[n]))
        for n in range(11):
            votes.append(
                WeightedVote(
                    f"clone{n}", guess if random.random() < 0.9 else random.choice(LETTERS)
                )
            )
        board.append(("cause", votes, truth))
    return board


def test_labels_and_rulings_show_a_mistake_that_most_sources_share():
    board = panel()
    before = accuracy(fitted(board), board[100:])
    assert accuracy(labelled(board, 100), board[100:]) > before + 0.08
    assert accuracy(fitted(board, ruled=100), board[100:]) > before + 0.08


def test_ruling_only_where_the_board_is_wrong_does_not_stop_its_promotions():
    board = crowd({"a": 0.85, "b": 0.8, "c": 0.8}, topics=600, choices=["yes", "no"])
    before = fitted(board)
    board.sort(key=lambda topic: accuracy(before, [topic]))
    after, votes = fitted(board, ruled=30), [WeightedVote(source, "yes") for source in "abc"]
    assert after.weigh("cause", votes)["yes"] > 0.9
    assert accuracy(after, board[30:]) > accuracy(before, board[30:]) - 0.01


def test_nothing_is_learned_from_an_audit_even_if_it_has_a_ruling():
    audited, plain = TrainingSet(), TrainingSet()
    for attribute, votes, truth in panel(100):
        audited.add(attribute, votes, ruled=truth, label=Label(truth, is_audit=True))
        plain.add(attribute, votes)
    assert refit(audited) == refit(plain)


def test_a_large_bloc_of_careless_clones_is_flagged_and_a_few_labels_overturn_it():
    board = two_blocs()
    assert "clone1" in fitted(board).copies("clone0")
    weights = labelled(board, 25)
    assert "clone1" in weights.copies("clone0")
    assert accuracy(weights, board[25:]) > 0.9


def test_labels_that_nobody_observed_lower_confidence_but_not_for_new_sources():
    board = crowd({"a": 0.9, "b": 0.9, "c": 0.8})
    weights = labelled([(attribute, votes, "other") for attribute, votes, _ in board], 100)
    known = [WeightedVote(source, value) for source, value in zip("abc", "xxy", strict=True)]
    assert weights.weigh("cause", known)["x"] < 0.5
    assert weights.weigh("cause", [WeightedVote("n", "x"), WeightedVote("m", "x")])["x"] > 0.9


def test_a_correction_applies_to_one_vote_and_to_running_scores_alike():
    board = panel(200)
    weights, votes = labelled(board, 100), board[-1][1]
    scores = weights.score("cause", votes[1:])
    weights.update(scores, votes[0], 1)
    weights.update(scores, votes[1], -1)
    assert weights.probabilities(scores) == pytest.approx(
        weights.weigh("cause", [votes[0], *votes[2:]])
    )
    assert weights.weigh("cause", votes[:1]) == weights.weigh("cause", iter(votes[:1]))


def test_what_labels_taught_about_a_source_is_forgotten_with_it():
    training = TrainingSet()
    for attribute, votes, truth in panel(100):
        training.add(attribute, votes, label=Label(truth))
    records = refit(training)
    weights = Weights(records)
    weights.forget("good")
    kept = {key: record for key, record in (records | weights.take_changes()).items() if record}
    assert "good" in str(records)
    assert "good" not in str(kept)


@pytest.mark.parametrize(("clones", "factor"), [(3, 1.0), (11, 1 / 11)])
def test_a_few_or_declared_clones_cast_no_doubt_on_the_good_sources(clones, factor):
    board = []
    for attribute, votes, truth in two_blocs():
        copies = [WeightedVote(f"clone{n}", votes[-1].value, factor=factor) for n in range(clones)]
        board.append((attribute, votes[:10] + copies, truth))
    assert accuracy(fitted(board), board) > 0.9
