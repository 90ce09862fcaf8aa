"""Seeded crowds whose right answers are known. A board is a list of (attribute, votes, truth)."""

import itertools
import json
from random import Random

from controller.corroboration.core.weights import Label, TrainingSet, WeightedVote, Weights, refit


def answer(random, truth, accuracy, values):
    if random.random() < accuracy:
        return truth
    return random.choice([value for value in values if value != truth])


def crowd(accuracies, *, topics=300, choices=None, attribute="cause", seed=0):
    """Independent sources, picking from `choices`, or from values of each topic's own."""
    random, board = Random(seed), []
    for topic in range(topics):
        values = choices or [f"{topic}/{index}" for index in range(6)]
        truth = random.choice(values)
        votes = [
            WeightedVote(name, answer(random, truth, a, values)) for name, a in accuracies.items()
        ]
        board.append((attribute, votes, truth))
    return board


def with_copies(board, original, count, *, fidelity=1.0, factor=1.0):
    random, copied = Random(1), []
    for attribute, votes, truth in board:
        value = next(vote.value for vote in votes if vote.source == original)
        copies = [
            WeightedVote(
                f"copy{index}", value if random.random() < fidelity else f"typo{random.random()}"
            )
            for index in range(count)
        ]
        votes = [
            vote._replace(factor=factor) if vote.source == original or vote in copies else vote
            for vote in votes + copies
        ]
        copied.append((attribute, votes, truth))
    return copied


def collect(board, *, ruled=0):
    """The first `ruled` topics carry a ruling."""
    training = TrainingSet()
    for index, (attribute, votes, truth) in enumerate(board):
        training.add(attribute, votes, ruled=truth if index < ruled else None)
    return training


def fitted(board, *, ruled=0):
    weights = Weights()
    weights.replace(refit(collect(board, ruled=ruled)))
    return weights


def accuracy(weights, board):
    right = 0
    for attribute, votes, truth in board:
        chances = weights.weigh(attribute, votes)
        right += max(chances, key=chances.get) == truth
    return right / len(board)


def majority(board):
    return accuracy(Weights(), board)


def in_order(board, start=0):
    """Gives each vote its seq, as a log would."""
    seqs = itertools.count(start + 1)
    return [(a, [v._replace(seq=next(seqs)) for v in votes], truth) for a, votes, truth in board]


def refit_from(weights, board):
    """Refits as the controller does, and returns the drifts that were found."""
    training = weights.training_set()
    for attribute, votes, _ in board:
        training.add(attribute, votes)
    weights.replace(refit(training))
    return weights.take_drifts()


def labelled(board, labels, *, is_audit=False):
    """Weights that were given the truth of the first topics."""
    training = TrainingSet()
    for index, (attribute, votes, truth) in enumerate(board):
        training.add(attribute, votes, label=Label(truth, is_audit) if index < labels else None)
    return Weights(refit(training))


def train(weights, board, hashes=None):
    for attribute, votes, _ in board:
        sample_hash = hashes and hashes.getrandbits(32)
        for size in range(len(votes)):
            weights.train(attribute, votes[:size], votes[: size + 1], sample_hash=sample_hash)
    return weights


def restarted(weights):
    """What a new controller reads back, of weights whose changes were never taken."""
    stored = json.loads(json.dumps(weights.take_changes(), allow_nan=False))
    return Weights({key: record for key, record in stored.items() if record is not None})
