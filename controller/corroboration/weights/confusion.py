"""Which value each source mistakes for which, on attributes that have few values.

This is Dawid and Skene's model (1979), with each source's table drawn towards the crowd's.
"""

from collections.abc import Iterator

import numpy as np

from controller.corroboration.weights import priors
from controller.corroboration.weights.panel import Floats, Ints, Panel, group, total

_MOST_VALUES = 12
_LEAST_TOPICS, _TOPICS_PER_VALUE = 20, 4
_COVERAGE = 0.98
_MOST_ATTRIBUTES = 256
_MOST_SWEEPS, _SETTLED = 25, 5e-4
_TABLE_SAYS = 5.0
_CROWD_SAYS = 20.0


class Choices:
    """One attribute's usual values. A stray value is left out, and keeps the belief it had."""

    def __init__(self, panel: Panel, attribute: int, values: Ints, says: Ints) -> None:
        self._panel, self._says = panel, says
        self.attribute, self.values = attribute, values
        self._said = np.searchsorted(values, panel.value[says])
        topics, self._topic = np.unique(panel.topic[says], return_inverse=True)
        self.posts, post = np.unique(panel.post[says], return_inverse=True)
        self._row = post * len(values) + self._said
        self._ruled = panel.topic_ruled[topics]

    def sweep(self, belief: Floats, votes: Floats) -> tuple[Floats, Floats]:
        """Improves `belief` in place.

        Gives each value's log frequency, and ln P(said | true) indexed by post, said and true.
        """
        panel, says, count = self._panel, self._says, len(self.values)
        finding, factor, votes = panel.finding[says], panel.factor[says], votes[says]
        truth = np.zeros((count, len(self._ruled)))
        truth[self._said, self._topic] = belief[finding]
        cell = self._said * len(self._ruled) + self._topic
        shift = total(cell, panel.shift[says] * votes, truth.size).reshape(truth.shape)
        settled = self._ruled >= 0
        for _ in range(_MOST_SWEEPS):
            frequency = np.log((truth.sum(axis=1) + 1) / (truth.sum() + count))
            rows = len(self.posts) * count
            counts = np.stack([total(self._row, p[self._topic] * factor, rows) for p in truth], 1)
            tables = _tables(counts.reshape(-1, count, count))
            columns = np.ascontiguousarray(tables.reshape(-1, count).T)
            score = np.stack([total(self._topic, given[self._row] * votes) for given in columns])
            score += shift + frequency[:, None]
            before, truth = truth, np.exp(score - score.max(axis=0))
            truth /= truth.sum(axis=0)
            truth[:, settled] = self.values[:, None] == self._ruled[settled]
            if np.abs(truth - before).sum() < _SETTLED * len(settled):
                break
        belief[finding] = truth[self._said, self._topic]
        return frequency, tables


def few_valued(panel: Panel) -> Iterator[Choices]:
    """The busiest attributes on which a dozen values, each met often, cover nearly every say."""
    topics = np.bincount(panel.topic_attribute)
    by_attribute = np.argsort(panel.attribute, kind="stable")
    edges = np.searchsorted(panel.attribute[by_attribute], np.arange(len(topics) + 1))
    use, use_attribute, use_value = group(
        panel.topic_attribute[panel.finding_topic], panel.finding_value
    )
    use_says = np.bincount(use[panel.finding])
    use_edges = np.searchsorted(use_attribute, np.arange(len(topics) + 1))
    for attribute in np.argsort(-topics, kind="stable")[:_MOST_ATTRIBUTES].tolist():
        if topics[attribute] < _LEAST_TOPICS:
            return
        span = slice(use_edges[attribute], use_edges[attribute + 1])
        said, values = use_says[span], use_value[span]
        commonest = np.argsort(-said, kind="stable")[:_MOST_VALUES]
        if len(said) > _MOST_VALUES:
            commonest = commonest[said[commonest] > (1 - _COVERAGE) / 4 * said.sum()]
        enough = 2 <= len(commonest) <= topics[attribute] / _TOPICS_PER_VALUE
        if enough and said[commonest].sum() >= _COVERAGE * said.sum():
            values = np.sort(values[commonest])
            says = by_attribute[edges[attribute] : edges[attribute + 1]]
            yield Choices(panel, attribute, values, says[np.isin(panel.value[says], values)])


def _tables(counts: Floats) -> Floats:
    count = counts.shape[1]
    right = np.eye(count)
    says = counts.sum(axis=(1, 2), keepdims=True)
    hits = (counts * right).sum(axis=(1, 2), keepdims=True)
    reliability = (
        (hits + priors.FRESH_RELIABILITY * priors.FRESH_SAYS) / (says + priors.FRESH_SAYS)
    ).clip(priors.LEAST_RELIABILITY, priors.MOST_RELIABILITY)
    # Every source has about one vote in the crowd's table, however much it says.
    crowd = (counts / (says + _CROWD_SAYS)).sum(axis=0) + 0.1
    crowd /= crowd.sum(axis=0)
    usual = np.trace(crowd) / count
    expected = crowd * np.where(right, reliability / usual, (1 - reliability) / (1 - usual))
    expected /= expected.sum(axis=1, keepdims=True)
    tables: Floats = np.log(
        (counts + _TABLE_SAYS * expected) / (counts.sum(axis=1, keepdims=True) + _TABLE_SAYS)
    )
    return tables
