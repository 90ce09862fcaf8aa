"""Chooses between competing explanations of the votes.

Agreement alone cannot tell a cluster of copiers from a group of good sources: for each there is a
hypothesis in which it is right and the other shares mistakes. The one that starts with no clusters
is kept unless a rival is clearly better.
"""

from dataclasses import dataclass

import numpy as np

from controller.corroboration.core.weights.arrays import Floats, Ints, VoteArrays, total
from controller.corroboration.core.weights.copies import CopyClusters, VotePairs, no_clusters
from controller.corroboration.core.weights.reliability import (
    infer_belief,
    initial_belief,
    run_em,
    track_records,
)

_ROUNDS, _EM_ITERATIONS = 3, 3
# Similarity and smoothing, for sources that are identical, nearly identical and only similar.
_IDENTICAL = ((0.995, 0.075), (0.96, 0.6))
_SIMILAR = (0.5, 3.0)
_MIN_SUPPORT = 0.75
_MIN_AGREEMENT = 0.1
"""Sources that agree less often than this are no rival, whomever they oppose."""
_MIN_RATIO, _RATIO_PER_DISPUTED, _MAX_RATIO = 1.3, 6.0, 2.5
_MIN_LABELS_LEAD = 2
_STANDARD_ERRORS = 2.0
_MIN_DISPUTED_TOPICS, _MIN_DISPUTED_SHARE = 50, 1 / 3
_MIN_KNOWLEDGE = 0.1
_DOMINANT = 0.45
"""A bloc with this share of all votes can win by numbers alone."""


@dataclass(frozen=True, slots=True)
class Hypothesis:
    belief: Floats
    clusters: CopyClusters
    is_undecided: bool = False
    """Two opposed blocs are both treated as copiers, and no later belief may clear one of them."""


def best_hypothesis(data: VoteArrays, pairs: VotePairs) -> Hypothesis:
    plain = no_clusters(data)
    best = _refine(data, pairs, initial_belief(data, plain.effective), plain)
    if len(pairs):
        tried = plain
        for level in (*_IDENTICAL, _SIMILAR):
            clusters = pairs.similar_sources(*level)
            if level in _IDENTICAL:
                identity = clusters.label
            if not np.array_equal(clusters.label, tried.label):
                tried = clusters
                rival = _refine(data, pairs, initial_belief(data, clusters.effective), clusters)
                if _is_better(data, pairs, rival, best, identity):
                    best = rival
        best = _between_two_blocs(data, pairs, best, clusters)
    if data.finding_has_label.any():
        # Reliability from labelled topics alone, which lets a few labels overturn a wrong majority.
        labelled = data.finding_has_label[data.finding] * data.factor
        truth = data.finding_is_label.astype(np.float64)
        records = track_records(data, truth, plain.effective, labelled)
        start = data.with_labels(infer_belief(data, records, plain.effective))
        rival = _refine(data, pairs, start, plain)
        if _labels_predicted(data, rival) >= _labels_predicted(data, best) + _MIN_LABELS_LEAD:
            best = rival
    return best


def _refine(
    data: VoteArrays, pairs: VotePairs, belief: Floats, clusters: CopyClusters
) -> Hypothesis:
    for _ in range(_ROUNDS):
        clusters = pairs.copiers(belief, clusters)
        belief = run_em(data, belief, clusters.effective, _EM_ITERATIONS)
    return Hypothesis(belief, clusters)


def _between_two_blocs(
    data: VoteArrays, pairs: VotePairs, best: Hypothesis, similar: CopyClusters
) -> Hypothesis:
    """A bloc that has about half of all votes wins, and one that opposes it looks like copiers.

    Numbers prove nothing there, so the sources in neither bloc decide. If they side with neither,
    both blocs are treated as copiers, until labels tell.
    """
    accused = best.clusters.closeness > 0
    unaccused = (similar.closeness > 0) & ~np.isin(similar.label, similar.label[accused])
    largest = total(similar.label, data.source_votes * unaccused).argmax()
    trusted = unaccused & (similar.label == largest)
    if not accused.any() or data.source_votes[trusted].sum() < _DOMINANT * data.source_votes.sum():
        return best
    clusters = pairs.discount(similar.label, similar.closeness * trusted)
    swapped = _refine(data, pairs, initial_belief(data, clusters.effective), clusters)
    ours, theirs = data.leaders(best.belief), data.leaders(swapped.belief)
    disputed = ours != theirs
    if disputed.sum() < max(_MIN_DISPUTED_TOPICS, _MIN_DISPUTED_SHARE * data.topics):
        return best

    neutral = ~(accused | trusted)[data.source] * data.factor
    support, voters = total(data.finding, neutral), total(data.topic, neutral)
    with_both = support[ours][~disputed].sum() / max(voters[~disputed].sum(), 1)
    with_ours = support[ours][disputed].sum() / max(voters[disputed].sum(), 1)
    lead = support[theirs] - support[ours]
    noise = _STANDARD_ERRORS * np.sqrt((lead**2).sum())
    # Sources that answer at random agree with anybody equally often, and cannot decide.
    if with_both - with_ours < _MIN_KNOWLEDGE or lead.sum() < -noise / 2:
        return best
    if lead.sum() > noise:
        return swapped
    return Hypothesis(initial_belief(data, similar.effective), similar, is_undecided=True)


def _is_better(
    data: VoteArrays, pairs: VotePairs, rival: Hypothesis, best: Hypothesis, identity: Ints
) -> bool:
    """Compares two hypotheses on the topics where their leaders differ."""
    ours, theirs = data.leaders(best.belief), data.leaders(rival.belief)
    disputed = (ours != theirs)[data.topic]
    for_best = disputed & (data.finding == ours[data.topic])
    for_rival = disputed & (data.finding == theirs[data.topic])
    voted = total(data.source, disputed, data.sources) + 2

    best_share = total(data.source, for_best, data.sources) / voted
    rival_share = total(data.source, for_rival, data.sources) / voted
    best_voices = len(np.unique(identity[best_share > _MIN_SUPPORT]))
    rival_voices = len(np.unique(identity[rival_share > _MIN_SUPPORT]))
    if best_voices <= 1 and rival_voices >= 1:
        # If the one voice were right, its opponents would agree with it more than among themselves.
        opponents = rival_share > (_MIN_SUPPORT if rival_voices > 1 else best_share)
        among = pairs.agreement(opponents, opponents)
        across = pairs.agreement(opponents, best_share > _MIN_SUPPORT)
        if len(np.unique(identity[opponents])) >= 2 and among > max(across, _MIN_AGREEMENT):
            return True
    # The clusters of both hypotheses are discounted, so that the comparison favours neither.
    effective = np.minimum(best.clusters.effective, rival.clusters.effective)
    # A loose majority that shares stale values also wins this vote narrowly, against good
    # sources that agree. So the more a rival would change, the more it must win by.
    needed = min(_MIN_RATIO + _RATIO_PER_DISPUTED * float(disputed.mean()), _MAX_RATIO)
    wins = effective[for_rival].sum() >= needed * effective[for_best].sum()
    return rival_voices >= 2 and bool(wins)


def _labels_predicted(data: VoteArrays, hypothesis: Hypothesis) -> int:
    records = track_records(data, hypothesis.belief, hypothesis.clusters.effective, data.factor)
    leaders = data.leaders(infer_belief(data, records, hypothesis.clusters.effective))
    return int(data.finding_is_label[leaders].sum())
