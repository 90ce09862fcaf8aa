"""Exact probabilities for counts of right and wrong."""

import math
from typing import NamedTuple

import numpy as np

_BISECTIONS = 30


class Interval(NamedTuple):
    low: float
    high: float


def chance_of_at_most(count: int, trials: int, rate: float) -> float:
    """The chance of at most `count` events in `trials`, each at a `rate` between 0 and 1."""
    before = np.arange(count)
    # Each term follows from the one before it. Logs keep long runs from underflowing.
    steps = np.log((trials - before) / (before + 1) * rate / (1 - rate))
    terms = trials * math.log1p(-rate) + np.concatenate([[0.0], np.cumsum(steps)])
    return min(float(np.exp(terms).sum()), 1.0)


def share_interval(right: int, trials: int, confidence: float) -> Interval:
    """Where the true share of right ones lies (Clopper and Pearson). With no trials, anywhere."""
    tail = (1 - confidence) / 2
    return Interval(1 - _max_rate(trials - right, trials, tail), _max_rate(right, trials, tail))


def _max_rate(count: int, trials: int, tail: float) -> float:
    """The rate above which so few events are less likely than `tail`."""
    low, high = 0.0, 1.0
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if chance_of_at_most(count, trials, middle) > tail:
            low = middle
        else:
            high = middle
    return high
