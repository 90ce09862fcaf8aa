"""Finds sources whose reliability has changed, and the vote at which it did."""

import numpy as np

from controller.corroboration.core.weights.arrays import Floats, Ints, VoteArrays, group, total

_MIN_CHANGE = 0.25
"""The share of right votes must rise or fall by this much."""
_MIN_EVIDENCE = 14.0
"""By Hoeffding's bound, chance gives so large a change at one vote less than once in e^14 times."""
_MIN_VOTES_BEFORE, _MIN_VOTES_AFTER = 50, 10
_MIN_GROUP_VOTES = 20


def find_drifts(data: VoteArrays, belief: Floats) -> dict[int, int]:
    """For each source that has changed, the seq of its first vote after the change."""
    surprise = _surprise(data, belief)
    others = np.maximum(np.bincount(data.topic)[data.topic] - 1, 1)
    beyond_others = surprise - (total(data.topic, surprise)[data.topic] - surprise) / others
    order = np.flatnonzero(data.seq)
    order = order[np.lexsort((data.seq[order], data.source[order]))]
    edges = np.searchsorted(data.source[order], np.arange(data.sources + 1))
    drifts = {}
    for source in np.flatnonzero(np.diff(edges) >= _MIN_VOTES_BEFORE + _MIN_VOTES_AFTER).tolist():
        votes = order[edges[source] : edges[source + 1]]
        before = np.arange(_MIN_VOTES_BEFORE, len(votes) - _MIN_VOTES_AFTER + 1)
        change = _change(surprise[votes], before)
        evidence = 2 * change**2 * before * (len(votes) - before) / len(votes)
        best = int(evidence.argmax())
        # If the other sources changed with it, the topics have become harder or easier.
        own_change = _change(beyond_others[votes], before)[best] * np.sign(change[best])
        if evidence[best] >= _MIN_EVIDENCE and min(abs(change[best]), own_change) >= _MIN_CHANGE:
            drifts[source] = int(data.seq[votes[before[best]]])
    return drifts


def _surprise(data: VoteArrays, belief: Floats) -> Floats:
    """Each vote's credit, less what its source usually earns on that attribute and right value.

    So a source does not seem to change when only the kind of topic does.
    """
    credit = belief[data.finding]
    right_value = data.finding_value[data.leaders(belief)][data.topic]
    usual = np.zeros(len(credit))
    for groups in (data.source, data.profile, group(data.profile, right_value)[0]):
        size = np.bincount(groups)[groups]
        usual = np.where(size >= _MIN_GROUP_VOTES, total(groups, credit)[groups] / size, usual)
    return credit - usual


def _change(series: Floats, before: Ints) -> Floats:
    """For each count in `before`: the mean of the rest, less the mean of that many first items."""
    sums = np.cumsum(series)
    change: Floats = (sums[-1] - sums[before - 1]) / (len(series) - before) - sums[
        before - 1
    ] / before
    return change
