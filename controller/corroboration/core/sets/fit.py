"""Learns an attribute's rates from its lists alone, by expectation-maximisation.

Nobody lists most false items, so their number is estimated as in capture and recapture: the more
rarely a second source repeats a false item, the more of them there must be, and the less likely it
is that two sources agree by chance.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blackboard.model.topics.votes import link
from controller.corroboration.core.sets.rates import DEFAULT_RATES, Rates, SourceRates

MIN_TOPICS = 5
"""With fewer topics that have two lists, the default rates hold."""

_ROUNDS = 25
_PRIOR_TRUE_ITEMS = 10
_PRIOR_FALSE_ITEMS = 30
# However good a record is, one omission is no veto, and an unknown item is no better than even.
_MAX_HIT = 0.95
_MAX_BASE_RATE = 0.5
_MIN_RATE = 1e-4
_DIGITS = 6

_Floats = NDArray[np.float64]


class SourceList(NamedTuple):
    source: str
    share: float
    """Of one voice."""
    findings: Collection[str]


class SetSample(NamedTuple):
    """One topic."""

    lists: Sequence[SourceList]
    ruled: Collection[str] = ()


class _Arrays:
    """Lists and items are numbered over all topics. An entry is one item in one list."""

    def __init__(self, samples: Sequence[SetSample]) -> None:
        self.names = sorted({each.source for sample in samples for each in sample.lists})
        numbers = {name: number for number, name in enumerate(self.names)}
        lists: list[tuple[int, int]] = []
        shares: list[float] = []
        items: list[tuple[int, bool]] = []
        entries: list[tuple[int, int]] = []
        for topic, (own, ruled) in enumerate(samples):
            keys = sorted({*ruled, *(key for each in own for key in each.findings)})
            item_of = {key: len(items) + at for at, key in enumerate(keys)}
            items += [(topic, key in ruled) for key in keys]
            for source, share, findings in sorted(own, key=lambda each: each.source):
                entries += [(len(lists), item_of[key]) for key in sorted(findings)]
                lists.append((topic, numbers[source]))
                shares.append(share)
        self.topics, self.share = len(samples), np.array(shares)
        self.list_topic, self.list_source = np.array(lists, int).reshape(-1, 2).T
        self.item_topic, self.is_ruled = np.array(items, int).reshape(-1, 2).T
        self.entry_list, self.entry_item = np.array(entries, int).reshape(-1, 2).T

    def over_topics_lists(self, by_source: _Floats) -> _Floats:
        """For each item, the sum over the sources that looked."""
        sums = np.bincount(self.list_topic, by_source[self.list_source] * self.share, self.topics)
        return sums[self.item_topic].astype(float)

    def over_listers(self, by_source: _Floats) -> _Floats:
        """For each item, the sum over the sources that listed it."""
        weights = (by_source[self.list_source] * self.share)[self.entry_list]
        return np.bincount(self.entry_item, weights, len(self.item_topic)).astype(float)

    def over_listed(self, by_item: _Floats) -> _Floats:
        """For each source, the sum over the items that it listed."""
        return self._by_source(np.bincount(self.entry_list, by_item[self.entry_item], len(self.share)))

    def over_seen(self, by_item: _Floats) -> _Floats:
        """For each source, the sum over all items of the topics that it looked at."""
        return self._by_source(np.bincount(self.item_topic, by_item, self.topics)[self.list_topic])

    def _by_source(self, by_list: NDArray[np.generic]) -> _Floats:
        return np.bincount(self.list_source, self.share * by_list.astype(float)).astype(float)


def fit(samples: Sequence[SetSample]) -> Rates:
    """The result does not depend on the order of a sample's lists or items."""
    samples = [each for each in samples if sum(one.share for one in each.lists) > 1.001]
    samples = [each for each in samples if any(one.findings for one in each.lists)]
    if len(samples) < MIN_TOPICS:
        return DEFAULT_RATES
    data = _Arrays(samples)
    ones, prior, base_rate = np.ones(len(data.names)), DEFAULT_RATES.newcomer, DEFAULT_RATES.base_rate
    looked, listed = data.over_topics_lists(ones), data.over_listers(ones)
    hit, false_alarm = ones * prior.hit, ones * prior.false_alarm
    prior_alarms = prior.false_alarm * _PRIOR_FALSE_ITEMS
    for _ in range(_ROUNDS):
        true = _chances(data, base_rate, hit, false_alarm)
        false = 1 - true
        # Given that one source has listed a false item, how often does another?
        repeats = false @ (listed * np.maximum(listed - 1, 0)) + prior_alarms
        usual_alarm = repeats / (false @ (listed * (looked - 1)) + _PRIOR_FALSE_ITEMS)
        usual_hit = (true @ listed + prior.hit * _PRIOR_TRUE_ITEMS) / (
            true @ looked + _PRIOR_TRUE_ITEMS
        )
        all_false = false * max(1.0, (false @ listed) / usual_alarm / (false @ looked + _MIN_RATE))
        base_rate = np.clip(true.sum() / (true + all_false).sum(), _MIN_RATE, _MAX_BASE_RATE)
        hit, false_alarm = _bounded(
            (data.over_listed(true) + usual_hit * _PRIOR_TRUE_ITEMS)
            / (data.over_seen(true) + _PRIOR_TRUE_ITEMS),
            (data.over_listed(false) + prior_alarms)
            / (data.over_seen(all_false) + prior_alarms / usual_alarm),
        )
    (newcomer,) = _rounded(*_bounded(np.array([usual_hit]), np.array([usual_alarm])))
    keys = [link("source", name) for name in data.names]
    sources = dict(zip(keys, _rounded(hit, false_alarm), strict=True))
    return Rates(round(float(base_rate), _DIGITS), newcomer, sources)


def _chances(data: _Arrays, base_rate: float, hit: _Floats, false_alarm: _Floats) -> _Floats:
    """The chance that each item is true."""
    listing, omitting = np.log(hit / false_alarm), np.log((1 - hit) / (1 - false_alarm))
    log_odds = data.over_topics_lists(omitting) + data.over_listers(listing - omitting)
    log_odds += np.log(base_rate / (1 - base_rate))
    return np.where(data.is_ruled, 1.0, (1 + np.tanh(log_odds / 2)) / 2)


def _bounded(hit: _Floats, false_alarm: _Floats) -> tuple[_Floats, _Floats]:
    """A source may be worthless, but listing an item never counts against it."""
    hit = np.clip(hit, 2 * _MIN_RATE, _MAX_HIT)
    return hit, np.clip(false_alarm, _MIN_RATE, 0.99 * hit)


def _rounded(hit: _Floats, false_alarm: _Floats) -> list[SourceRates]:
    return [SourceRates(*pair) for pair in np.round([hit, false_alarm], _DIGITS).T.tolist()]
