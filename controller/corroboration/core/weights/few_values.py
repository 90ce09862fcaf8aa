"""The votes on an attribute that has few values, and fitting a model of `tables.py` to them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from controller.corroboration.core.weights.arrays import Floats, Ints, VoteArrays, group, total

_MAX_VALUES = 12
_MIN_TOPICS, _TOPICS_PER_VALUE = 20, 4
_COVERAGE = 0.98
_MAX_ATTRIBUTES = 256
_CONVERGED = 5e-4


@dataclass(frozen=True, slots=True)
class Model:
    tables: Callable[[Floats], Floats]
    iterations: int
    frequency_share: float
    """How much a value gains by being common. In full, it can take over every topic."""


@dataclass(frozen=True, slots=True)
class Fit:
    truth: Floats
    """The probability of each value (rows) on each topic (columns)."""
    tables: Floats
    frequency: Floats
    """The log of each value's share of the topics."""


class FewValues:
    """Covers one attribute's usual values. A rare value is left out, and keeps its belief."""

    def __init__(self, data: VoteArrays, attribute: int, values: Ints, votes: Ints) -> None:
        self.attribute, self.values, self.votes = attribute, values, votes
        self.observed = np.searchsorted(values, data.value[votes])
        topics, self.topic = np.unique(data.topic[votes], return_inverse=True)
        self.profiles, self.profile = np.unique(data.profile[votes], return_inverse=True)
        self._finding, self._shift = data.finding[votes], data.shift[votes]
        self._factor, self._counted = data.factor[votes], data.counted[votes]
        self._row = self.profile * len(values) + self.observed
        self._label = data.topic_label[topics]
        self._topic_counted = total(self.topic, self._counted) / total(self.topic, self._factor)

    def truth_of(self, belief: Floats) -> Floats:
        truth = np.zeros((len(self.values), len(self._label)))
        truth[self.observed, self.topic] = belief[self._finding]
        return truth

    def write_belief(self, truth: Floats, belief: Floats) -> None:
        belief[self._finding] = truth[self.observed, self.topic]

    def tally(self, amounts: Floats) -> Floats:
        """The sum of the votes' amounts for each value (rows) on each topic (columns)."""
        count, topics = len(self.values), len(self._label)
        cell = self.observed * topics + self.topic
        return total(cell, amounts, count * topics).reshape(count, topics)

    def fit(self, model: Model, truth: Floats, effective: Floats) -> Fit:
        """Improves `truth` by expectation-maximization. A vote with no `effective` is left out."""
        shift, has_label = self.tally(self._shift * effective), self._label >= 0
        counted = self._counted * (effective > 0)
        for _ in range(model.iterations):
            tables = model.tables(self._counts(truth, counted))
            columns = np.ascontiguousarray(tables.reshape(-1, len(self.values)).T)
            score = np.stack([total(self.topic, p[self._row] * effective) for p in columns])
            score += shift + model.frequency_share * self._frequency(truth)[:, None]
            before, truth = truth, np.exp(score - score.max(axis=0))
            truth /= truth.sum(axis=0)
            truth[:, has_label] = self.values[:, None] == self._label[has_label]
            if np.abs(truth - before).sum() < _CONVERGED * len(has_label):
                break
        tables = model.tables(self._counts(truth, self._factor * (effective > 0)))
        return Fit(truth, tables, self._frequency(truth))

    def _frequency(self, truth: Floats) -> Floats:
        topics = truth @ self._topic_counted + 1
        frequency: Floats = np.log(topics / topics.sum())
        return frequency

    def _counts(self, truth: Floats, counted: Floats) -> Floats:
        count = len(self.values)
        rows = len(self.profiles) * count
        counts = np.stack([total(self._row, p[self.topic] * counted, rows) for p in truth], 1)
        return counts.reshape(-1, count, count)


def few_valued(data: VoteArrays) -> Iterator[FewValues]:
    """The busiest attributes on which a dozen frequent values cover nearly every vote."""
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
            yield FewValues(data, attribute, values, votes[np.isin(data.value[votes], values)])
