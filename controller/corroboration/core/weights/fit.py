"""The refit: learns every record again from all the training samples."""

import numpy as np

from controller.corroboration.core.weights import priors
from controller.corroboration.core.weights.arrays import Floats, VoteArrays
from controller.corroboration.core.weights.confusion import ConfusionModel, confusion_models
from controller.corroboration.core.weights.copies import CopyClusters, VotePairs
from controller.corroboration.core.weights.hypotheses import best_hypothesis
from controller.corroboration.core.weights.records import (
    Record,
    attribute_key,
    profile_key,
    source_key,
)
from controller.corroboration.core.weights.reliability import TrackRecords, track_records
from controller.corroboration.core.weights.training_set import TrainingSet

_TABLE_SHARE = 0.55
"""Confusion tables help with biased sources and hurt with correlated errors, hence a blend."""
_FREQUENCY_SHARE = 0.75
_MIN_COPIER_CLOSENESS = 0.6
"""A looser cluster is discounted, but its members are not called copiers and keep their voices."""
_MAX_NAMED_COPIES = 16
_MIN_ATTRIBUTE_TOPICS = 4


def refit(training: TrainingSet) -> dict[str, Record]:
    """Returns the records for `Weights.replace`. It is deterministic, and safe in a thread."""
    data = VoteArrays(training)
    if not data.topics:
        return {}
    pairs = VotePairs(data)
    hypothesis = best_hypothesis(data, pairs)
    belief, clusters = hypothesis.belief, hypothesis.clusters
    models = list(confusion_models(data))
    if models:
        for model in models:
            model.fit(belief, clusters.effective)
        clusters = pairs.copiers(belief, clusters)
    tables = [model.fit(belief, clusters.effective) for model in models]
    learned = track_records(data, belief, clusters.effective, data.factor)

    sources, attributes = list(training.sources), list(training.attributes)
    values = list(training.values)
    votes, right = data.profile_votes, learned.profile_right
    profiles: dict[int, Record] = {
        profile: {"says": float(votes[profile]), "right": float(right[profile])}
        for profile in np.flatnonzero(votes >= priors.MIN_RECORD_VOTES).tolist()
    }
    records = _source_records(data, learned, clusters, sources)
    topics = np.bincount(data.topic_attribute)
    for index in np.flatnonzero(topics >= _MIN_ATTRIBUTE_TOPICS).tolist():
        records[attribute_key(attributes[index])] = {"ways": float(learned.wrong_values[index])}
    for model, (frequency, table) in zip(models, tables, strict=True):
        records[attribute_key(attributes[model.attribute])].update(
            values=[values[value] for value in model.values.tolist()],
            frequency=(_FREQUENCY_SHARE * (frequency + np.log(len(frequency)))).round(4).tolist(),
        )
        biases = _biases(model, table, learned)
        for profile, rows in zip(model.profiles.tolist(), biases, strict=True):
            if profile in profiles:
                profiles[profile]["bias"] = rows.tolist()
    for profile, record in profiles.items():
        source, attribute = data.profile_source[profile], data.profile_attribute[profile]
        records[profile_key(sources[source], attributes[attribute])] = record
    return records


def _source_records(
    data: VoteArrays, learned: TrackRecords, clusters: CopyClusters, names: list[str]
) -> dict[str, Record]:
    members: dict[int, list[str]] = {}
    for source in sorted(np.flatnonzero(clusters.closeness).tolist(), key=names.__getitem__):
        members.setdefault(int(clusters.label[source]), []).append(names[source])
    records = {}
    for source in np.flatnonzero(data.source_votes).tolist():
        name, closeness = names[source], float(clusters.closeness[source])
        record: Record = {
            "says": float(data.source_votes[source]),
            "right": float(learned.source_right[source]),
            "stated": float(data.source_stated[source]),
            "odds": float(data.source_odds[source]),
        }
        if closeness:
            cluster = members[int(clusters.label[source])][: _MAX_NAMED_COPIES + 1]
            record.update(bloc=cluster[0], closeness=closeness)
            if closeness >= _MIN_COPIER_CLOSENESS:
                record["copies"] = [other for other in cluster if other != name][:_MAX_NAMED_COPIES]
        records[source_key(name)] = record
    return records


def _biases(model: ConfusionModel, tables: Floats, learned: TrackRecords) -> Floats:
    """What a vote adds to each value's score, beyond its source's plain weight."""
    count = len(model.values)
    observed = np.eye(count)
    when_wrong = (tables * (1 - observed)).sum(axis=2, keepdims=True) / (count - 1)
    plain = np.maximum(learned.profile_weight[model.profiles], priors.MIN_WEIGHT)[:, None, None]
    biases: Floats = (_TABLE_SHARE * (tables - when_wrong - plain * observed)).round(4)
    return biases
