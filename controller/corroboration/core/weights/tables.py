"""Three models of how sources answer on an attribute that has few values, simplest first.

Each turns counts of votes into ln P(observed | true). Both are indexed by source, observed value
and true value.
"""

import numpy as np

from controller.corroboration.core.weights import priors
from controller.corroboration.core.weights.arrays import Floats

_TABLE_PRIOR_VOTES = 5.0
_POOL_PRIOR_VOTES = 20.0


def equal_tables(counts: Floats) -> Floats:
    """All sources are right equally often, as a majority vote assumes."""
    return np.broadcast_to(accuracy_tables(counts.sum(axis=0, keepdims=True)), counts.shape)


def accuracy_tables(counts: Floats) -> Floats:
    """Each source has its own accuracy, and spreads its mistakes evenly."""
    count = counts.shape[1]
    reliability = _reliability(counts).clip(min=1 / count + 0.02)
    return np.log(np.where(np.eye(count), reliability, (1 - reliability) / (count - 1)))


def confusion_tables(counts: Floats) -> Floats:
    """Each source has its own mistakes, shrunk towards everybody's (Dawid and Skene, 1979)."""
    count = counts.shape[1]
    right = np.eye(count)
    votes = counts.sum(axis=(1, 2), keepdims=True)
    reliability = _reliability(counts)
    # Every source has about the same weight in the pooled table, however often it votes.
    pooled = (counts / (votes + _POOL_PRIOR_VOTES)).sum(axis=0) + 0.1
    pooled /= pooled.sum(axis=0)
    usual = np.trace(pooled) / count
    expected = pooled * np.where(right, reliability / usual, (1 - reliability) / (1 - usual))
    expected /= expected.sum(axis=1, keepdims=True)
    smoothed = counts + _TABLE_PRIOR_VOTES * expected
    tables: Floats = np.log(smoothed / (counts.sum(axis=1, keepdims=True) + _TABLE_PRIOR_VOTES))
    return tables


def _reliability(counts: Floats) -> Floats:
    votes = counts.sum(axis=(1, 2), keepdims=True)
    hits = np.trace(counts, axis1=1, axis2=2)[:, None, None]
    reliability: Floats = (hits + priors.RIGHT_VOTES) / (votes + priors.VOTES)
    return reliability.clip(priors.MIN_RELIABILITY, priors.MAX_RELIABILITY)
