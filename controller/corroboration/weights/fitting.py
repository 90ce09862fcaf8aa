"""The refit: everything learned afresh from all the evidence, as records."""

import numpy as np

from controller.corroboration.weights import priors
from controller.corroboration.weights.confusion import Choices, few_valued
from controller.corroboration.weights.copying import Blocs, Meetings
from controller.corroboration.weights.evidence import Evidence
from controller.corroboration.weights.panel import Floats, Panel
from controller.corroboration.weights.readings import best_reading
from controller.corroboration.weights.records import (
    Fit,
    Record,
    attribute_key,
    post_key,
    source_key,
)
from controller.corroboration.weights.reliability import Standing, standing

_TABLE_SHARE = 0.55
"""Tables win where sources are biased, and lose where they err together: so blend."""
_FREQUENCY_SHARE = 0.75
_COPYING = 0.6
"""A looser bloc is discounted, but its members are not called copiers and keep their voices."""
_NAMED_COPIES = 16
_ATTRIBUTE_TOPICS = 4


def refit(evidence: Evidence) -> Fit:
    """Learns from `evidence` alone, and leaves it as it is. Equal evidence gives an equal fit."""
    panel = Panel(evidence)
    if not panel.topics:
        return Fit({})
    meetings = Meetings(panel)
    reading = best_reading(panel, meetings)
    belief, blocs = reading.belief, reading.blocs
    few = list(few_valued(panel))
    if few:
        for choices in few:
            choices.sweep(belief, blocs.votes)
        blocs = meetings.copiers(belief, blocs)
    tables = [choices.sweep(belief, blocs.votes) for choices in few]
    known = standing(panel, belief, blocs.votes, panel.factor)

    sources, attributes, values = map(
        list, (evidence.sources, evidence.attributes, evidence.values)
    )
    posts: dict[int, Record] = {
        post: {"says": float(panel.post_says[post]), "right": float(known.post_right[post])}
        for post in np.flatnonzero(panel.post_says >= priors.OWN_RECORD_SAYS).tolist()
    }
    records = _source_records(panel, known, blocs, sources)
    for index in np.flatnonzero(np.bincount(panel.topic_attribute) >= _ATTRIBUTE_TOPICS).tolist():
        records[attribute_key(attributes[index])] = {"ways": float(known.attribute_ways[index])}
    for choices, (frequency, table) in zip(few, tables, strict=True):
        records[attribute_key(attributes[choices.attribute])].update(
            values=[values[value] for value in choices.values.tolist()],
            frequency=(_FREQUENCY_SHARE * (frequency + np.log(len(frequency)))).round(4).tolist(),
        )
        for post, rows in zip(choices.posts.tolist(), _biases(choices, table, known), strict=True):
            if post in posts:
                posts[post]["bias"] = rows.tolist()
    for post, record in posts.items():
        source, attribute = sources[panel.post_source[post]], attributes[panel.post_attribute[post]]
        records[post_key(source, attribute)] = record
    return Fit(records)


def _source_records(
    panel: Panel, known: Standing, blocs: Blocs, names: list[str]
) -> dict[str, Record]:
    members: dict[int, list[str]] = {}
    for source in sorted(np.flatnonzero(blocs.closeness).tolist(), key=names.__getitem__):
        members.setdefault(int(blocs.label[source]), []).append(names[source])
    records = {}
    for source in np.flatnonzero(panel.source_says).tolist():
        name, closeness = names[source], float(blocs.closeness[source])
        record: Record = {
            "says": float(panel.source_says[source]),
            "right": float(known.source_right[source]),
            "stated": float(panel.source_stated[source]),
            "odds": float(panel.source_odds[source]),
        }
        if closeness:
            bloc = members[int(blocs.label[source])][: _NAMED_COPIES + 1]
            record.update(bloc=bloc[0], closeness=closeness)
            if closeness >= _COPYING:
                record["copies"] = [other for other in bloc if other != name][:_NAMED_COPIES]
        records[source_key(name)] = record
    return records


def _biases(choices: Choices, tables: Floats, known: Standing) -> Floats:
    """What a say adds to each value's score, beyond its source's plain weight."""
    count = len(choices.values)
    said = np.eye(count)
    when_wrong = (tables * (1 - said)).sum(axis=2, keepdims=True) / (count - 1)
    plain = np.maximum(known.post_weight[choices.posts], priors.LEAST_WEIGHT)[:, None, None]
    biases: Floats = (_TABLE_SHARE * (tables - when_wrong - plain * said)).round(4)
    return biases
