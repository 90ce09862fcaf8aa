"""Which value each source mistakes for which, on attributes that have few values.

This is Dawid and Skene's model (1979), with each source's table shrunk towards the pooled one.
"""

from collections.abc import Iterator

import numpy as np

from controller.corroboration.core.weights import priors
from controller.corroboration.core.weights.arrays import Floats, Ints, VoteArrays, group, total

_MAX_VALUES = 12
_MIN_TOPICS, _TOPICS_PER_VALUE = 20, 4
_COVERAGE = 0.98
_MAX_ATTRIBUTES = 256
_MAX_ITERATIONS, _CONVERGED = 25, 5e-4
_TABLE_PRIOR_VOTES = 5.0
_POOL_PRIOR_VOTES = 20.0


class ConfusionModel:
    """Covers one attribute's usual values. A rare value is left out, and keeps its belief."""

    def __init__(self, data: VoteArrays, attribute: int, values: Ints, votes: Ints) -> None:
        self._data, self._votes = data, votes
        self.attribute, self.values = attribute, values
        self._observed = np.searchsorted(values, data.value[votes])
        topics, self._topic = np.unique(data.topic[votes], return_inverse=True)
        self.profiles, profile = np.unique(data.profile[votes], return_inverse=True)
        self._row = profile * len(values) + self._observed
        self._ruled = data.topic_ruled[topics]

    def fit(self, belief: Floats, effective: Floats) -> tuple[Floats, Floats]:
        """Improves `belief` in place, by expectation-maximization.

        Returns each value's log frequency, and ln P(observed | true) indexed by profile, observed
        value and true value.
        """
        data, votes, count = self._data, self._votes, len(self.values)
        finding, factor, effective = data.finding[votes], data.factor[votes], effective[votes]
        truth = np.zeros((count, len(self._ruled)))
        truth[self._observed, self._topic] = belief[finding]
        cell = self._observed * len(self._ruled) + self._topic
        shift = total(cell, data.shift[votes] * effective, truth.size).reshape(truth.shape)
        has_ruling = self._ruled >= 0
        for _ in range(_MAX_ITERATIONS):
            frequency = np.log((truth.sum(axis=1) + 1) / (truth.sum() + count))
            rows = len(self.profiles) * count
            counts = np.stack([total(self._row, p[self._topic] * factor, rows) for p in truth], 1)
            tables = _tables(counts.reshape(-1, count, count))
            columns = np.ascontiguousarray(tables.reshape(-1, count).T)
            score = np.stack([total(self._topic, p[self._row] * effective) for p in columns])
            score += shift + frequency[:, None]
            before, truth = truth, np.exp(score - score.max(axis=0))
            truth /= truth.sum(axis=0)
            truth[:, has_ruling] = self.values[:, None] == self._ruled[has_ruling]
            if np.abs(truth - before).sum() < _CONVERGED * len(has_ruling):
                break
        belief[finding] = truth[self._observed, self._topic]
        return frequency, tables


def confusion_models(data: VoteArrays) -> Iterator[ConfusionModel]:
    """Models the busiest attributes on which a dozen frequent values cover nearly every vote."""
    topics = np.bincount(data.topic_attribute)
    by_attribute = np.argsort(data.attribute, kind="stable")
    edges = np.searchsorted(data.attribute[by_attribute], np.arange(len(topics) + 1))
    finding_attribute = data.topic_attribute[data.finding_topic]
    use, use_attribute, use_value = group(finding_attribute, data.finding_value)
    use_votes = np.bincount(use[data.finding])
    use_edges = np.searchsorted(use_attribute, np.arange(len(topics) + 1))
    for attribute in np.argsort(-topics, kind="stable")[:_MAX_ATTRIBUTES].tolist():
        if topics[attribute] < _MIN_TOPICS:
            return
        span = slice(use_edges[attribute], use_edges[attribute + 1])
        frequency, values = use_votes[span], use_value[span]
        commonest = np.argsort(-frequency, kind="stable")[:_MAX_VALUES]
        if len(frequency) > _MAX_VALUES:
            commonest = commonest[frequency[commonest] > (1 - _COVERAGE) / 4 * frequency.sum()]
        enough = 2 <= len(commonest) <= topics[attribute] / _TOPICS_PER_VALUE
        if enough and frequency[commonest].sum() >= _COVERAGE * frequency.sum():
            values = np.sort(values[commonest])
            votes = by_attribute[edges[attribute] : edges[attribute + 1]]
            yield ConfusionModel(data, attribute, values, votes[np.isin(data.value[votes], values)])


def _tables(counts: Floats) -> Floats:
    count = counts.shape[1]
    right = np.eye(count)
    votes = counts.sum(axis=(1, 2), keepdims=True)
    hits = (counts * right).sum(axis=(1, 2), keepdims=True)
    reliability = (hits + priors.RIGHT_VOTES) / (votes + priors.VOTES)
    reliability = reliability.clip(priors.MIN_RELIABILITY, priors.MAX_RELIABILITY)
    # Every source has about the same weight in the pooled table, however often it votes.
    pooled = (counts / (votes + _POOL_PRIOR_VOTES)).sum(axis=0) + 0.1
    pooled /= pooled.sum(axis=0)
    usual = np.trace(pooled) / count
    expected = pooled * np.where(right, reliability / usual, (1 - reliability) / (1 - usual))
    expected /= expected.sum(axis=1, keepdims=True)
    smoothed = counts + _TABLE_PRIOR_VOTES * expected
    tables: Floats = np.log(smoothed / (counts.sum(axis=1, keepdims=True) + _TABLE_PRIOR_VOTES))
    return tables
