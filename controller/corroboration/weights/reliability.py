"""How often each source is right, learned by alternating beliefs and track records."""

from dataclasses import dataclass

import numpy as np

from controller.corroboration.weights import priors
from controller.corroboration.weights.panel import Floats, Panel, total

_START_SWEEPS = 20
_START_SAYS = 15.0
_WAYS_PAIRS = 10.0


def robust_start(panel: Panel, votes: Floats) -> Floats:
    """A first belief: vote shares, each source weighted by how near it stays to them.

    After Li, Rubinstein and Cohn's Bayesian weighted average (2019). Shares never grow sharp as
    probabilities do, so a loose majority with shared mistakes cannot talk itself into certainty.
    """
    weight, usual = np.ones(panel.sources), 0.0
    for _ in range(_START_SWEEPS):
        belief = panel.with_rulings(panel.shares(weight[panel.source] * votes))
        distance = 1 - 2 * belief + total(panel.finding_topic, belief**2)[panel.finding_topic]
        error = total(panel.source, distance[panel.finding] * panel.factor, panel.sources)
        usual = usual or max(2 * float(error.sum() / panel.source_says.sum()), 1e-3)
        weight = (_START_SAYS + panel.source_says) / (_START_SAYS * usual + error)
    return belief


@dataclass(frozen=True, slots=True)
class Standing:
    """The track records that a belief implies."""

    source_right: Floats
    post_right: Floats
    post_weight: Floats
    attribute_ways: Floats


def standing(panel: Panel, belief: Floats, votes: Floats, counted: Floats) -> Standing:
    """Credits each say, `counted` times, with the probability of its value."""
    post_says = total(panel.post, counted)
    post_right = total(panel.post, belief[panel.finding] * counted)
    source_says = total(panel.post_source, post_says, panel.sources)
    source_right = total(panel.post_source, post_right, panel.sources)

    own = post_says >= priors.OWN_RECORD_SAYS
    says, right = post_says * own, post_right * own
    elsewhere = source_says[panel.post_source] - says
    expected = (
        source_right[panel.post_source] - right + priors.FRESH_RELIABILITY * priors.FRESH_SAYS
    ) / (elsewhere + priors.FRESH_SAYS)
    carried = priors.FRESH_SAYS + np.minimum(elsewhere, priors.CARRIED_SAYS)
    reliability = ((right + carried * expected) / (says + carried)).clip(
        priors.LEAST_RELIABILITY, priors.MOST_RELIABILITY
    )
    ways = _ways_to_be_wrong(panel, belief, votes)
    weight = np.log(ways[panel.post_attribute] * reliability / (1 - reliability))
    return Standing(source_right, post_right, weight, ways)


def believe(panel: Panel, known: Standing, votes: Floats) -> Floats:
    """The belief that track records imply, before any ruling."""
    weight = np.maximum(known.post_weight[panel.post] + panel.shift, priors.LEAST_WEIGHT)
    score = total(panel.finding, weight * votes)
    top = np.maximum.reduceat(score, panel.topic_start)
    odds = np.exp(score - top[panel.finding_topic])
    unsaid = np.maximum(known.attribute_ways[panel.topic_attribute] + 1 - panel.topic_findings, 0)
    whole = total(panel.finding_topic, odds) + unsaid * np.exp(-top)
    belief: Floats = odds / whole[panel.finding_topic]
    return belief


def sweep(panel: Panel, belief: Floats, votes: Floats, times: int) -> Floats:
    for _ in range(times):
        known = standing(panel, belief, votes, panel.factor)
        belief = panel.with_rulings(believe(panel, known, votes))
    return belief


def _ways_to_be_wrong(panel: Panel, belief: Floats, votes: Floats) -> Floats:
    """For each attribute, the pairs of wrong says for every such pair that agrees."""
    topic = panel.finding_topic
    mass = total(panel.finding, votes)
    selves = np.minimum(mass, mass**2)
    agreeing = mass**2 - selves
    whole = total(topic, mass)[topic]
    wrong_pairs = (whole - mass) ** 2 - (total(topic, selves)[topic] - selves)
    wrong_agreeing = total(topic, agreeing)[topic] - agreeing
    # Dividing by the topic's size keeps one crowded topic from deciding for the attribute.
    share = belief / np.maximum(whole, 1)
    attribute = panel.topic_attribute[topic]
    pairs = total(attribute, share * wrong_pairs) + priors.FRESH_WAYS * _WAYS_PAIRS
    return np.maximum(pairs / (total(attribute, share * wrong_agreeing) + _WAYS_PAIRS), 1.0)
