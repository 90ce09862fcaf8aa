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
"""Not to convergence: what two or three sources cannot determine should stay near the prior."""
# The priors are worth this many listings of true and of false items.
_PRIOR_HITS, _PRIOR_ALARMS = 6.0, 1.5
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
        self.looked = self.over_topics_lists(np.ones(len(self.names)))
        self.listed = self.over_listers(np.ones(len(self.names)))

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
        return self._by_source(
            np.bincount(self.entry_list, by_item[self.entry_item], len(self.share))
        )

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
    base_rate, prior = DEFAULT_RATES.base_rate, DEFAULT_RATES.newcomer
    hit, false_alarm = (np.full(len(data.names), rate) for rate in prior)
    for _ in range(_ROUNDS):
        true = _chances(data, base_rate, hit, false_alarm)
        all_true, all_false = _all_true(data, true, hit), _all_false(data, 1 - true, false_alarm)
        base_rate = np.clip(
            all_true.sum() / (all_true + all_false).sum(), _MIN_RATE, _MAX_BASE_RATE
        )
        hit, usual_hit = _rates(data, true, all_true, prior.hit, _PRIOR_HITS)
        false_alarm, usual_alarm = _rates(
            data, 1 - true, all_false, prior.false_alarm, _PRIOR_ALARMS
        )
        hit, false_alarm = _bounded(hit, false_alarm)
    (newcomer,) = _rounded(*_bounded(np.array([usual_hit]), np.array([usual_alarm])))
    keys = [link("source", name) for name in data.names]
    sources = dict(zip(keys, _rounded(hit, false_alarm), strict=True))
    return Rates(round(float(base_rate), _DIGITS), newcomer, sources)


def _all_true(data: _Arrays, true: _Floats, hit: _Floats) -> _Floats:
    """Scales up by the true items that everybody missed. Two lists are too few to tell."""
    missed = np.exp(data.over_topics_lists(np.log(1 - hit)))
    scaled: _Floats = true / (1 - np.where(data.looked > 2, missed, 0))
    return scaled


def _all_false(data: _Arrays, false: _Floats, false_alarm: _Floats) -> _Floats:
    """Scales up by the false items that nobody listed."""
    listed, looked = data.listed, data.looked
    # Given that one source has listed a false item, how often does another?
    chances = false @ (listed * (looked - 1)) + _PRIOR_ALARMS / DEFAULT_RATES.newcomer.false_alarm
    repeats = false @ (listed * np.maximum(listed - 1, 0)) + _PRIOR_ALARMS
    # The others are rarely the source that lists the most, so their rate is below the mean.
    everyone = data.over_topics_lists(false_alarm)
    others = false @ (listed * everyone - data.over_listers(false_alarm))
    evenly = false @ (listed * everyone * (looked - 1) / looked)
    mean_rate = repeats / chances * (evenly + _PRIOR_ALARMS) / (others + _PRIOR_ALARMS)
    return false * max(1.0, float(false @ listed / mean_rate / (false @ looked + _MIN_RATE)))


def _rates(
    data: _Arrays, seen: _Floats, total: _Floats, prior: float, prior_count: float
) -> tuple[_Floats, float]:
    """How often each source, and the usual source, lists items of one kind."""
    usual = (seen @ data.listed + prior_count) / (total @ data.looked + prior_count / prior)
    own = (data.over_listed(seen) + prior_count) / (data.over_seen(total) + prior_count / usual)
    return own, float(usual)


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
