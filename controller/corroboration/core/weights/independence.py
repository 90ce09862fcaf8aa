"""Estimates how far sources err together on each attribute, which limits every confidence.

A mistake that all sources share cannot be seen, so some correlation is always assumed. Less is
assumed where three signs agree that such mistakes are rare.
"""

import numpy as np

from controller.corroboration.core.weights import priors
from controller.corroboration.core.weights.arrays import Floats, VoteArrays, total
from controller.corroboration.core.weights.reliability import TrackRecords

_MIN_TOPICS = 100


def error_correlation(
    data: VoteArrays, belief: Floats, effective: Floats, records: TrackRecords
) -> Floats:
    """For each attribute, a value from `MIN_ERROR_CORRELATION` to `ERROR_CORRELATION`."""
    votes = total(data.attribute, effective) + 1e-9
    right = total(data.attribute, effective * belief[data.finding]) / votes
    mistakes_are_rare = np.interp(right, (0.7, 0.82), (0, 1))
    mistakes_differ = np.interp(records.wrong_values, (2.0, 3.5), (0, 1))
    no_hard_topics = np.interp(
        _visible_correlation(data, belief, effective, records), (0.05, 0.1), (1, 0)
    )
    independence = mistakes_are_rare * mistakes_differ * no_hard_topics
    independence *= np.bincount(data.topic_attribute) >= _MIN_TOPICS
    span = priors.ERROR_CORRELATION - priors.MIN_ERROR_CORRELATION
    correlation: Floats = priors.ERROR_CORRELATION - span * independence
    return correlation


def _visible_correlation(
    data: VoteArrays, belief: Floats, effective: Floats, records: TrackRecords
) -> Floats:
    """The correlation between two sources' being right on one topic, plus its standard error."""
    accuracy = (records.profile_right / data.profile_votes)[data.profile].clip(0, 1)
    # Each sum is over a topic's pairs of votes: the square of a sum, less the sum of squares.
    spread = effective * np.sqrt(accuracy * (1 - accuracy))
    variance = total(data.topic, spread) ** 2 - total(data.topic, spread**2)
    expected, support = total(data.topic, effective * accuracy), total(data.finding, effective)
    if_none_is_right = expected**2 - total(data.topic, (effective * accuracy) ** 2)
    more_if_right = support * (support - 2 * expected[data.finding_topic])
    more_if_right -= total(data.finding, effective**2 * (1 - 2 * accuracy))
    covariance = if_none_is_right + total(data.finding_topic, belief * more_if_right)

    size, attribute = np.maximum(total(data.topic, effective), 1), data.topic_attribute
    whole = total(attribute, variance / size) + 1e-9
    correlation = total(attribute, covariance / size) / whole
    residual = (covariance - correlation[attribute] * variance) / size
    bound: Floats = correlation + np.sqrt(total(attribute, residual**2)) / whole
    return bound
