"""The training samples, as the arrays that every step of a refit reads."""

import numpy as np
from numpy.typing import NDArray

from controller.corroboration.core.weights import priors
from controller.corroboration.core.weights.training_set import TrainingSet

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_TIES_PER_DISPUTE = 3


def total(index: Ints, amounts: Floats | NDArray[np.bool_], size: int = 0) -> Floats:
    """The sum of the amounts at each index."""
    return np.bincount(index, amounts, size).astype(np.float64, copy=False)


def group(major: Ints, minor: Ints) -> tuple[Ints, Ints, Ints]:
    """Numbers the distinct pairs in sorted order: each item's number, and each pair's halves."""
    width = int(minor.max(initial=0)) + 1
    keys, index = np.unique(major * width + minor, return_inverse=True)
    return index, keys // width, keys % width


class VoteArrays:
    """Each array has an entry for each vote, or for each of what its name starts with.

    A finding is a topic and a value, and findings are sorted by topic. A profile is a source and an
    attribute. Throughout the refit, `belief` is the probability of each finding, and `effective` is
    what each vote counts for after copies are discounted.
    """

    def __init__(self, training: TrainingSet) -> None:
        topic = np.array(training.vote_topic, dtype=np.int64)
        factor = np.array(training.vote_factor)
        label = np.array(training.topic_label, dtype=np.int64)
        keep = ((total(topic, factor, len(label)) > priors.MIN_TRAINING_MASS) | (label >= 0))[topic]
        kept, self.topic = np.unique(topic[keep], return_inverse=True)
        self.source = np.array(training.vote_source, dtype=np.int64)[keep]
        self.value = np.array(training.vote_value, dtype=np.int64)[keep]
        self.seq = np.array(training.vote_seq, dtype=np.int64)[keep]
        self.factor: Floats = factor[keep]
        self.sources, self.topics = len(training.sources), len(kept)

        self.topic_attribute = np.array(training.topic_attribute, dtype=np.int64)[kept]
        self.topic_label = label[kept]
        self.attribute = self.topic_attribute[self.topic]
        self.finding, self.finding_topic, self.finding_value = group(self.topic, self.value)
        self.topic_start = np.searchsorted(self.finding_topic, np.arange(self.topics))
        self.topic_findings = np.bincount(self.finding_topic)
        self.finding_has_label = self.topic_label[self.finding_topic] >= 0
        self.finding_is_label = self.topic_label[self.finding_topic] == self.finding_value

        self.profile, self.profile_attribute, self.profile_source = group(
            self.attribute, self.source
        )
        self.profile_votes = total(self.profile, self.factor)
        self.source_votes = total(self.source, self.factor, self.sources)
        self.tie_limit = self._tie_limit()
        weight = np.array(training.topic_weight)[topic[keep]]
        self.counted: Floats = self.factor * self.tie_limit * weight
        """What each vote counts for while reliability is being learned."""

        confidence = np.array(training.vote_confidence)[keep]
        stated = ~np.isnan(confidence)
        confidence = np.where(stated, confidence, 0.5).clip(priors.MIN_STATED, priors.MAX_STATED)
        odds = np.log(confidence / (1 - confidence))
        self.source_stated = total(self.source, stated * self.factor, self.sources)
        self.source_odds = total(self.source, odds * self.factor, self.sources)
        usual = (self.source_odds + priors.STATED_ODDS) / (self.source_stated + priors.STATED_VOTES)
        self.unsure: Floats = self.factor * (confidence < priors.UNSURE_BELOW)
        self.shift: Floats = stated * priors.STATED_SLOPE * (odds - usual[self.source])

    def with_labels(self, belief: Floats) -> Floats:
        return np.where(self.finding_has_label, self.finding_is_label, belief)

    def shares(self, effective: Floats) -> Floats:
        """Each finding's share of its topic's votes."""
        return total(self.finding, effective) / total(self.topic, effective)[self.finding_topic]

    def leaders(self, belief: Floats) -> Ints:
        """Each topic's most probable finding."""
        top = belief >= np.maximum.reduceat(belief, self.topic_start)[self.finding_topic]
        return np.maximum.reduceat(np.where(top, np.arange(len(top)), -1), self.topic_start)

    def _tie_limit(self) -> Floats:
        """A source's ties count only as far as it was also in disputes that had a winner.

        A tie cannot show who is wrong. Learning from ties alone would amplify any chance
        difference between two sources, until one was always right and the other never.
        """
        votes = total(self.finding, self.factor)
        most = np.maximum.reduceat(votes, self.topic_start)[self.finding_topic]
        leading = total(self.finding_topic, votes > most - priors.TIE_MARGIN)
        is_tied = ((leading > 1) & (self.topic_label < 0))[self.topic]
        is_decided = (self.topic_findings > 1)[self.topic] & ~is_tied
        tied, decided = total(self.profile, is_tied), total(self.profile, is_decided)
        limit = np.minimum(_TIES_PER_DISPUTE * decided / np.maximum(tied, 1), 1)
        return np.where(is_tied, limit[self.profile], 1.0)
