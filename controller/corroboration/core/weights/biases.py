"""Learns, for an attribute that has few values, what each vote says about each of them."""

from dataclasses import dataclass

import numpy as np

from controller.corroboration.core.weights import priors
from controller.corroboration.core.weights.arrays import Floats
from controller.corroboration.core.weights.few_values import FewValues
from controller.corroboration.core.weights.model_choice import ACCURACY, CONFUSION, choose_mix

_TABLE_SHARE = 0.55
"""Tables help with biased sources and hurt with correlated errors, so plain weights keep a part."""
_MAX_EQUAL_SHARE = 0.7
"""The rest still lets the better source break a tie."""


@dataclass(frozen=True, slots=True)
class Biases:
    attribute: FewValues
    equal_share: float
    frequency: Floats
    tables: Floats

    @classmethod
    def fit(cls, attribute: FewValues, belief: Floats, effective: Floats) -> "Biases":
        """Also improves `belief`, in place."""
        effective, start = effective[attribute.votes], attribute.truth_of(belief)
        simple = attribute.fit(ACCURACY, start, effective)
        mix = choose_mix(attribute, effective, simple.frequency)
        rich = attribute.fit(CONFUSION, start, effective) if mix.confusion else simple

        def mixed(from_simple: Floats, from_rich: Floats) -> Floats:
            return from_simple + mix.confusion * (from_rich - from_simple)

        attribute.write_belief(mixed(simple.truth, rich.truth), belief)
        frequency = mixed(simple.frequency, rich.frequency)
        return cls(attribute, mix.equal, frequency, mixed(simple.tables, rich.tables))

    def value_scores(self) -> Floats:
        """What each value starts with, for being common or rare."""
        scores: Floats = ACCURACY.frequency_share * (self.frequency + np.log(len(self.frequency)))
        return scores

    def vote_scores(self, profile_weight: Floats) -> Floats:
        """What a vote adds to each value's score beyond its plain weight, indexed as the tables."""
        count = len(self.attribute.values)
        observed = np.eye(count)
        weight = np.maximum(profile_weight[self.attribute.profiles], priors.MIN_WEIGHT)
        plain = weight[:, None, None] * observed
        when_wrong = (self.tables * (1 - observed)).sum(axis=2, keepdims=True) / (count - 1)
        own = _TABLE_SHARE * (self.tables - when_wrong) + (1 - _TABLE_SHARE) * plain
        average = np.average(own, axis=0, weights=np.bincount(self.attribute.profile))
        scores: Floats = own + _MAX_EQUAL_SHARE * self.equal_share * (average - own) - plain
        return scores
