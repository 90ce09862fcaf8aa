"""The training samples, as the arrays that every step of a refit reads."""

import numpy as np
from numpy.typing import NDArray

from controller.corroboration.core.weights import priors
from controller.corroboration.core.weights.training_set import TrainingSet

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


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
        ruled = np.array(training.topic_ruled, dtype=np.int64)
        keep = ((total(topic, factor, len(ruled)) > priors.MIN_TRAINING_MASS) | (ruled >= 0))[topic]
        kept, self.topic = np.unique(topic[keep], return_inverse=True)
        self.source = np.array(training.vote_source, dtype=np.int64)[keep]
        self.value = np.array(training.vote_value, dtype=np.int64)[keep]
        self.factor: Floats = factor[keep]
        self.sources, self.topics = len(training.sources), len(kept)

        self.topic_attribute = np.array(training.topic_attribute, dtype=np.int64)[kept]
        self.topic_ruled = ruled[kept]
        self.attribute = self.topic_attribute[self.topic]
        self.finding, self.finding_topic, self.finding_value = group(self.topic, self.value)
        self.topic_start = np.searchsorted(self.finding_topic, np.arange(self.topics))
        self.topic_findings = np.bincount(self.finding_topic)
        self.finding_has_ruling = self.topic_ruled[self.finding_topic] >= 0
        self.finding_is_ruled = self.topic_ruled[self.finding_topic] == self.finding_value

        self.profile, self.profile_attribute, self.profile_source = group(
            self.attribute, self.source
        )
        self.profile_votes = total(self.profile, self.factor)
        self.source_votes = total(self.source, self.factor, self.sources)

        confidence = np.array(training.vote_confidence)[keep]
        stated = ~np.isnan(confidence)
        confidence = np.where(stated, confidence, 0.5).clip(priors.MIN_STATED, priors.MAX_STATED)
        odds = np.log(confidence / (1 - confidence))
        self.source_stated = total(self.source, stated * self.factor, self.sources)
        self.source_odds = total(self.source, odds * self.factor, self.sources)
        usual = (self.source_odds + priors.STATED_ODDS) / (self.source_stated + priors.STATED_VOTES)
        self.shift: Floats = stated * priors.STATED_SLOPE * (odds - usual[self.source])

    def with_rulings(self, belief: Floats) -> Floats:
        return np.where(self.finding_has_ruling, self.finding_is_ruled, belief)

    def shares(self, effective: Floats) -> Floats:
        """Each finding's share of its topic's votes."""
        return total(self.finding, effective) / total(self.topic, effective)[self.finding_topic]

    def leaders(self, belief: Floats) -> Ints:
        """Each topic's most probable finding."""
        top = belief >= np.maximum.reduceat(belief, self.topic_start)[self.finding_topic]
        return np.maximum.reduceat(np.where(top, np.arange(len(top)), -1), self.topic_start)
