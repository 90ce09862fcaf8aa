"""Learns how often each source is right, by expectation-maximization (EM)."""

from dataclasses import dataclass

import numpy as np

from controller.corroboration.core.weights import priors
from controller.corroboration.core.weights.arrays import Floats, VoteArrays, total

_INITIAL_ITERATIONS = 20
_INITIAL_PRIOR_VOTES = 15.0
_PRIOR_PAIRS = 10.0


def initial_belief(data: VoteArrays, effective: Floats) -> Floats:
    """A first belief: vote shares, each source weighted by how near it stays to them.

    After Li, Rubinstein and Cohn's Bayesian weighted average (2019). Shares never grow sharp as
    probabilities do, so a loose majority with shared mistakes cannot reinforce itself to certainty.
    """
    weight, usual = np.ones(data.sources), 0.0
    votes = total(data.source, data.counted, data.sources)
    for _ in range(_INITIAL_ITERATIONS):
        belief = data.with_labels(data.shares(weight[data.source] * effective))
        distance = 1 - 2 * belief + total(data.finding_topic, belief**2)[data.finding_topic]
        error = total(data.source, distance[data.finding] * data.counted, data.sources)
        usual = usual or max(2 * float(error.sum() / max(votes.sum(), 1)), 1e-3)
        weight = (_INITIAL_PRIOR_VOTES + votes) / (_INITIAL_PRIOR_VOTES * usual + error)
    return belief


@dataclass(frozen=True, slots=True)
class TrackRecords:
    """The track records that a belief implies."""

    source_right: Floats
    profile_right: Floats
    profile_weight: Floats
    wrong_values: Floats
    """For each attribute."""


def track_records(
    data: VoteArrays, belief: Floats, effective: Floats, counted: Floats
) -> TrackRecords:
    """Credits each vote, `counted` times, with the probability of its value."""
    profile_votes = total(data.profile, counted)
    profile_right = total(data.profile, belief[data.finding] * counted)
    source_votes = total(data.profile_source, profile_votes, data.sources)
    source_right = total(data.profile_source, profile_right, data.sources)

    own = profile_votes >= priors.MIN_RECORD_VOTES
    votes, right = profile_votes * own, profile_right * own
    elsewhere = source_votes[data.profile_source] - votes
    right_elsewhere = source_right[data.profile_source] - right
    expected = (right_elsewhere + priors.RIGHT_VOTES) / (elsewhere + priors.VOTES)
    carried = priors.VOTES + np.minimum(elsewhere, priors.MAX_CARRIED_VOTES)
    reliability = (right + carried * expected) / (votes + carried)
    reliability = reliability.clip(priors.MIN_RELIABILITY, priors.MAX_RELIABILITY)
    wrong_values = _wrong_values(data, belief, effective)
    weight = np.log(wrong_values[data.profile_attribute] * reliability / (1 - reliability))
    return TrackRecords(source_right, profile_right, weight, wrong_values)


def infer_belief(data: VoteArrays, records: TrackRecords, effective: Floats) -> Floats:
    """The belief that track records imply, before any label."""
    weight = np.maximum(records.profile_weight[data.profile] + data.shift, priors.MIN_WEIGHT)
    score = total(data.finding, weight * effective)
    top = np.maximum.reduceat(score, data.topic_start)
    odds = np.exp(score - top[data.finding_topic])
    unobserved = np.maximum(records.wrong_values[data.topic_attribute] + 1 - data.topic_findings, 0)
    whole = total(data.finding_topic, odds) + unobserved * np.exp(-top)
    belief: Floats = odds / whole[data.finding_topic]
    return belief


def run_em(data: VoteArrays, belief: Floats, effective: Floats, iterations: int) -> Floats:
    for _ in range(iterations):
        records = track_records(data, belief, effective, data.counted)
        belief = data.with_labels(infer_belief(data, records, effective))
    return belief


def _wrong_values(data: VoteArrays, belief: Floats, effective: Floats) -> Floats:
    """For each attribute, the pairs of wrong votes for every such pair that agrees."""
    topic = data.finding_topic
    mass = total(data.finding, effective)
    self_pairs = np.minimum(mass, mass**2)
    agreeing = mass**2 - self_pairs
    whole = total(topic, mass)[topic]
    wrong_pairs = (whole - mass) ** 2 - (total(topic, self_pairs)[topic] - self_pairs)
    wrong_agreeing = total(topic, agreeing)[topic] - agreeing
    # Dividing by the topic's size keeps one large topic from deciding for the attribute.
    share = belief / np.maximum(whole, 1)
    attribute = data.topic_attribute[topic]
    pairs = total(attribute, share * wrong_pairs) + priors.WRONG_VALUES * _PRIOR_PAIRS
    return np.maximum(pairs / (total(attribute, share * wrong_agreeing) + _PRIOR_PAIRS), 1.0)
