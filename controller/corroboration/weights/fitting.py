"""The refit: every source's record, learned afresh from all the evidence."""

import numpy as np

from controller.corroboration.weights.evidence import Evidence
from controller.corroboration.weights.records import Fit


def refit(evidence: Evidence) -> Fit:
    """Learns from `evidence` alone, which it does not change."""
    topic = np.array(evidence.say_topic, dtype=np.int64)
    ruled = np.array(evidence.topic_ruled, dtype=np.int64)[topic]
    keep = (np.bincount(topic)[topic] > 1) | (ruled >= 0)
    if not keep.any():
        return Fit({})
    topic, ruled = topic[keep], ruled[keep]
    source = np.array(evidence.say_source)[keep]
    value = np.array(evidence.say_value)[keep]
    factor = np.array(evidence.say_factor)[keep]
    _, first, finding = np.unique(
        topic * len(evidence.values) + value, return_index=True, return_inverse=True
    )
    says = np.bincount(source, factor)
    weight, usual = np.ones(len(says)), 0.0
    for _sweep in range(20):
        vote = weight[source] * factor
        share = np.bincount(finding, vote) / np.bincount(topic, vote)[topic[first]]
        share = np.where(ruled[first] >= 0, ruled[first] == value[first], share)
        error = 1 - 2 * share[finding] + np.bincount(topic[first], share**2)[topic]
        usual = usual or max(2 * float(error.mean()), 1e-3)
        weight = (15 + says) / (15 * usual + np.bincount(source, error * factor))
    right = np.bincount(source, share[finding] * factor)
    return Fit(
        {
            f"s:{name}": {"says": float(says[index]), "right": float(right[index])}
            for name, index in evidence.sources.items()
            if index < len(says) and says[index]
        }
    )
