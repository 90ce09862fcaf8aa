"""Seeded crowds whose right answers are known. A board is a list of (attribute, says, truth)."""

from random import Random

from controller.corroboration.weights import Evidence, Say, Weights, refit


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
        says = [Say(name, answer(random, truth, a, values)) for name, a in accuracies.items()]
        board.append((attribute, says, truth))
    return board


def with_copies(board, original, count, *, fidelity=1.0, factor=1.0):
    random, copied = Random(1), []
    for attribute, says, truth in board:
        value = next(say.value for say in says if say.source == original)
        copies = [
            Say(f"copy{index}", value if random.random() < fidelity else f"typo{random.random()}")
            for index in range(count)
        ]
        says = [
            say._replace(factor=factor) if say.source == original or say in copies else say
            for say in says + copies
        ]
        copied.append((attribute, says, truth))
    return copied


def collect(board, *, ruled=0):
    """The first `ruled` topics carry a ruling."""
    evidence = Evidence()
    for index, (attribute, says, truth) in enumerate(board):
        evidence.add(attribute, says, ruled=truth if index < ruled else None)
    return evidence


def fitted(board, *, ruled=0):
    weights = Weights()
    weights.adopt(refit(collect(board, ruled=ruled)))
    return weights


def accuracy(weights, board):
    right = 0
    for attribute, says, truth in board:
        chances = weights.weigh(attribute, says)
        right += max(chances, key=chances.get) == truth
    return right / len(board)


def majority(board):
    return accuracy(Weights(), board)
