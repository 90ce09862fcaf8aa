"""The refit: learns every record again from all the training samples."""

from dataclasses import dataclass

import numpy as np

from controller.corroboration.core.weights import priors
from controller.corroboration.core.weights.arrays import Floats, VoteArrays, total
from controller.corroboration.core.weights.biases import Biases
from controller.corroboration.core.weights.copies import CopyClusters, VotePairs
from controller.corroboration.core.weights.drift import find_drifts
from controller.corroboration.core.weights.few_values import few_valued
from controller.corroboration.core.weights.hypotheses import best_hypothesis
from controller.corroboration.core.weights.independence import error_correlation
from controller.corroboration.core.weights.labels import (
    MIN_LABELS,
    Example,
    Support,
    fit_correction,
    representative,
)
from controller.corroboration.core.weights.model import Weights
from controller.corroboration.core.weights.records import (
    EMPTY,
    NEW_SOURCE,
    Period,
    Record,
    attribute_key,
    profile_key,
    source_key,
)
from controller.corroboration.core.weights.reliability import TrackRecords, track_records
from controller.corroboration.core.weights.training_set import TrainingSet

_MIN_COPIER_CLOSENESS = 0.6
"""A looser cluster is discounted, but its members are not called copiers and keep their voices."""
_MAX_NAMED_COPIES = 16
_MIN_ATTRIBUTE_TOPICS = 4


@dataclass(frozen=True, slots=True)
class _Learned:
    data: VoteArrays
    belief: Floats
    clusters: CopyClusters
    biases: list[Biases]
    records: TrackRecords


def refit(training: TrainingSet) -> dict[str, Record]:
    """Returns the records for `Weights.replace`. It is deterministic, and safe in a thread."""
    data = VoteArrays(training)
    if not data.topics:
        return {}
    learned, periods = _learn(data), training.periods()
    drifts = {periods[number]: seq for number, seq in find_drifts(data, learned.belief).items()}
    if since := {period.source: seq for period, seq in drifts.items() if not period.is_earlier}:
        training.start_periods(since)
        learned = _learn(VoteArrays(training))
    records = _source_records(learned, training) | _attribute_records(learned, training)
    for attribute, topics in training.labelled.items():
        if len(topics) >= MIN_LABELS:
            _add_correction(records, training, attribute)
    return records


def _learn(data: VoteArrays) -> _Learned:
    pairs = VotePairs(data)
    hypothesis = best_hypothesis(data, pairs)
    belief, clusters = hypothesis.belief, hypothesis.clusters
    biases = [Biases.fit(each, belief, clusters.effective) for each in few_valued(data)]
    if biases and not hypothesis.is_undecided:
        # Sources that share a bias looked like copiers while biases were unknown.
        before, clusters = clusters, pairs.copiers(belief, clusters)
        if not np.array_equal(before.label, clusters.label):
            biases = [Biases.fit(each.attribute, belief, clusters.effective) for each in biases]
    records = track_records(data, belief, clusters.effective, data.factor)
    return _Learned(data, belief, clusters, biases, records)


def _source_records(learned: _Learned, training: TrainingSet) -> dict[str, Record]:
    data, clusters, periods = learned.data, learned.clusters, training.periods()
    members: dict[int, dict[str, None]] = {}
    for number in sorted(np.flatnonzero(clusters.closeness).tolist(), key=periods.__getitem__):
        names = members.setdefault(int(clusters.label[number]), {})
        if len(names) <= _MAX_NAMED_COPIES:
            names[periods[number].source] = None
    unsure = total(data.source, data.unsure, data.sources)
    unsure_right = total(data.source, data.unsure * learned.belief[data.finding], data.sources)
    records: dict[str, Record] = {}
    for number in np.flatnonzero(data.source_votes).tolist():
        period, closeness = periods[number], float(clusters.closeness[number])
        record: Record = {
            "says": float(data.source_votes[number]),
            "right": float(learned.records.source_right[number]),
            "stated": float(data.source_stated[number]),
            "odds": float(data.source_odds[number]),
        }
        if unsure[number]:
            record["unsure"] = [float(unsure[number]), float(unsure_right[number])]
        if closeness:
            cluster = list(members[int(clusters.label[number])])
            record.update(bloc=cluster[0], closeness=closeness)
            if closeness >= _MIN_COPIER_CLOSENESS:
                record["copies"] = [name for name in cluster if name != period.source][
                    :_MAX_NAMED_COPIES
                ]
        if period.source in training.since:
            records.setdefault(
                source_key(period.source), NEW_SOURCE | {"since": training.since[period.source]}
            )
        _store(records, source_key(period.source), period, record)
    return records


def _attribute_records(learned: _Learned, training: TrainingSet) -> dict[str, Record]:
    """The records of attributes, and of sources on them."""
    data, attributes, values = learned.data, list(training.attributes), list(training.values)
    votes, right = data.profile_votes, learned.records.profile_right
    profiles: dict[int, Record] = {
        profile: {"says": float(votes[profile]), "right": float(right[profile])}
        for profile in np.flatnonzero(votes >= priors.MIN_RECORD_VOTES).tolist()
    }
    correlation = error_correlation(
        data, learned.belief, learned.clusters.effective, learned.records
    )
    records: dict[str, Record] = {}
    for number in np.flatnonzero(np.bincount(data.topic_attribute) >= _MIN_ATTRIBUTE_TOPICS):
        records[attribute_key(attributes[number])] = {
            "ways": float(learned.records.wrong_values[number]),
            "correlation": round(float(correlation[number]), 4),
        }
    for biases in learned.biases:
        few = biases.attribute
        records[attribute_key(attributes[few.attribute])].update(
            values=[values[value] for value in few.values.tolist()],
            frequency=biases.value_scores().round(4).tolist(),
        )
        scores = biases.vote_scores(learned.records.profile_weight)
        for profile, rows in zip(few.profiles.tolist(), scores, strict=True):
            if profile in profiles:
                profiles[profile]["bias"] = rows.round(4).tolist()
    periods = training.periods()
    for profile, record in profiles.items():
        period, attribute = periods[data.profile_source[profile]], data.profile_attribute[profile]
        _store(records, profile_key(period.source, attributes[attribute]), period, record)
    return records


def _store(records: dict[str, Record], key: str, period: Period, record: Record) -> None:
    stored = records.setdefault(key, {"says": 0.0, "right": 0.0})
    stored.update({"earlier": record} if period.is_earlier else record)


def _add_correction(records: dict[str, Record], training: TrainingSet, attribute: str) -> None:
    def profile_of(period: Period) -> Record:
        profile = records.get(profile_key(period.source, attribute), EMPTY)
        return profile.get("earlier", EMPTY) if period.is_earlier else profile

    weights, examples = Weights(records), []
    for votes, right, is_ruling in training.labelled[attribute]:
        support = []
        for vote in votes:
            period, rating = training.period_of(vote), weights.rating_of(vote, attribute)
            if rating and not vote.refutes and profile_of(period).get("says"):
                support.append(Support(period, vote.value, vote.factor, rating.odds))
        examples.append(Example(weights.weigh(attribute, votes), support, right, is_ruling))
    examples = representative(examples)
    if len(examples) < MIN_LABELS:
        return
    learned = records.setdefault(attribute_key(attribute), {})
    correction = fit_correction(examples, learned.get("values", []))
    learned["correction"] = correction.record
    for period, bonus in correction.bonuses.items():
        profile_of(period)["bonus"] = bonus
