"""Chooses among the models of `tables.py` for one attribute, by cross-validation.

A richer model always fits the votes that it has seen. So each is fitted with a fifth of the votes
left out, and judged by how surprised it is by those. The choice is a mix, which moves gradually
with the evidence, so that one more vote never reorders many topics.
"""

from dataclasses import dataclass

import numpy as np

from controller.corroboration.core.weights import tables
from controller.corroboration.core.weights.arrays import Floats
from controller.corroboration.core.weights.few_values import FewValues, Model

EQUAL = Model(tables.equal_tables, iterations=1, frequency_share=0.0)
ACCURACY = Model(tables.accuracy_tables, iterations=5, frequency_share=0.75)
CONFUSION = Model(tables.confusion_tables, iterations=25, frequency_share=1.0)

_FOLDS = 5
_ENOUGH_LEFT_OUT = 5000
_RAMP = 0.03
"""Over this much of a difference in surprise, a model's share goes from nothing to all."""
_SKEWED = 2 / 3
_NOISE = 300.0
"""About the surprise of 500 votes. A gain measured on that few is halved."""
_VOTES_TO_DIFFER = 10


@dataclass(frozen=True, slots=True)
class Mix:
    """Each is a share from 0 to 1. What they leave goes to each source's own accuracy."""

    equal: float
    confusion: float


def choose_mix(attribute: FewValues, effective: Floats, frequency: Floats) -> Mix:
    """`frequency` is that of the attribute's fit with `ACCURACY`."""
    equal, accuracy, confusion = _surprise_when_left_out(attribute, effective)
    gain = accuracy / confusion - 1
    if np.exp(frequency.max()) < _SKEWED:
        # Tables that are only a little worse stay: in the blend they seldom change a leader.
        confusion_share = 2 + gain / _RAMP
    else:
        # Where one value is far commoner, confusion tables can mistake the shared habits of a
        # few busy sources for the rare value. The fewer they are, the more the tables must gain.
        gain *= confusion / (confusion + _NOISE)
        confusion_share = gain * _effective_sources(attribute, effective) - 1
    equal_share = (min(accuracy, confusion) / equal - 1) / _RAMP
    # While sources have few votes each, the prior keeps their weights close together anyway.
    equal_limit = min(len(effective) / len(attribute.profiles) / _VOTES_TO_DIFFER, 1)
    return Mix(equal_limit * min(max(equal_share, 0), 1), min(max(confusion_share, 0), 1))


def _surprise_when_left_out(attribute: FewValues, effective: Floats) -> list[float]:
    """Each model's negative log likelihood of the votes that it did not see."""
    fold = np.random.default_rng(0).integers(_FOLDS, size=len(effective))
    surprise = np.full(3, 1e-9)
    for number in range(min(_FOLDS, 1 + _ENOUGH_LEFT_OUT * _FOLDS // len(fold))):
        out, kept = np.flatnonzero(fold == number), effective * (fold != number)
        shares = attribute.tally(kept) + 1e-6
        truth = shares / shares.sum(axis=0)
        for index, model in enumerate((EQUAL, ACCURACY, CONFUSION)):
            fit = attribute.fit(model, truth, kept)
            truth = fit.truth
            given_truth = np.exp(fit.tables[attribute.profile[out], attribute.observed[out]])
            chance = (given_truth * truth[:, attribute.topic[out]].T).sum(axis=1)
            surprise[index] -= np.log(chance.clip(min=1e-3)) @ effective[out]
    return [float(each) for each in surprise]


def _effective_sources(attribute: FewValues, effective: Floats) -> float:
    """The number of equally busy sources that would be as concentrated as these."""
    votes = np.bincount(attribute.profile, effective)
    return float(votes.sum() ** 2 / max((votes**2).sum(), 1e-9))
