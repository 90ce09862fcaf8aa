"""Measures the weighing without a server, where that takes hundreds of boards.

    uv run python -m benchmarks.accuracy_offline {variants,labels,audits} FOLDER

FOLDER is as for `benchmarks.accuracy`. Each board gets one refit, and only topics that were
neither labelled nor audited are scored.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import fmean

from benchmarks import accuracy, accuracy_variants
from controller.corroboration.core.quality import Audit, Outcome, certify, evaluate
from controller.corroboration.core.weights import Label, TrainingSet, WeightedVote, Weights, refit

LABELS, LABEL_TRIALS = 100, 10
AUDITS, AUDIT_TRIALS, PRECISION, MIN_KNOWN = 200, 100, 0.9, 700


def load(folder):
    rows, truth = accuracy.load(folder)
    topics = defaultdict(dict)
    for row in rows:
        stated = float(row["confidence"]) if row.get("confidence") else None
        topics[row["subject"]][row["source"]] = WeightedVote(row["source"], row["value"], stated)
    return [(list(votes.values()), truth.get(subject)) for subject, votes in topics.items()]


def outcomes(topics, labelled=()):
    """By the topic's index."""
    training = TrainingSet()
    for index, (votes, truth) in enumerate(topics):
        training.add("answer", votes, label=Label(truth) if index in labelled else None)
    weights, result = Weights(refit(training)), {}
    for index, (votes, truth) in enumerate(topics):
        if truth is not None and index not in labelled:
            chances = weights.weigh("answer", votes)
            best = max(chances, key=chances.get)
            voices = len({weights.voice(vote.source) for vote in votes if vote.value == best})
            confidence, values = (
                chances[best] if voices > 1 else None,
                {v.source: v.value for v in votes},
            )
            result[index] = Outcome(truth, best, confidence, (confidence or 0) >= 0.9, values)
    return result


def heading(*names):
    print(f"| Set | {' | '.join(names)} |\n|---|{'--:|' * len(names)}")


def variants(sets):
    heading("Majority", "Blackboard", "Gain")
    families = [(name, accuracy_variants.resampled(topics)) for name, topics in sets.items()]
    families += [(f"synthetic {seed}", accuracy_variants.synthetic(seed)) for seed in range(2)]
    table = []
    for name, family in families:
        for kind, topics in family.items():
            score = evaluate(list(outcomes(topics).values()))
            table.append([score.majority, score.right, score.right - score.majority])
            accuracy.show(f"{name}, {kind}", table[-1])
    accuracy.show("**mean**", map(fmean, zip(*table, strict=True)))
    print(f"\n{sum(row[2] < -0.01 for row in table)} of {len(table)} are over a point under a vote")


def labels(sets):
    heading("No labels", f"{LABELS} labels", "Promotions right", "Topics promoted")
    table = []
    for name, topics in sets.items():
        plain, trials = outcomes(topics), []
        for seed in range(LABEL_TRIALS):
            taught = outcomes(
                topics, set(Random(seed).sample(list(plain), min(LABELS, len(plain) // 2)))
            )
            before, after = evaluate([plain[i] for i in taught]), evaluate(list(taught.values()))
            right = after.promoted * (after.promotions_right or 0)
            trials.append([before.right, after.right, right, after.promoted])
        before, after, right, promoted = map(fmean, zip(*trials, strict=True))
        table.append([before, after, right / (promoted or 1), promoted])
        accuracy.show(name, table[-1])
    accuracy.show("**mean**", map(fmean, zip(*table, strict=True)))


def audit_trials(known):
    """How often the promise fails, and the share promoted. None with too few topics to draw."""
    drawable = [name for name, topic in known.items() if topic.confidence is not None]
    if len(drawable) < 1.25 * AUDITS:
        return None
    confidences, trials = [known[name].confidence for name in drawable], []
    for seed in range(AUDIT_TRIALS):
        drawn = Random(seed).sample(drawable, AUDITS)
        audited = [Audit(known[i].confidence, known[i].best == known[i].right) for i in drawn]
        threshold = certify(audited, confidences, PRECISION).threshold
        rest = [] if threshold is None else [known[i] for i in set(drawable) - set(drawn)]
        right = [topic.best == topic.right for topic in rest if topic.confidence >= threshold]
        share = len(right) / (len(drawable) - AUDITS) * len(drawable) / len(known)
        trials.append([bool(right) and fmean(right) < PRECISION, share])
    return list(map(fmean, zip(*trials, strict=True)))


def audits(sets):
    heading("Promise fails", "Topics promoted")
    large = []
    for name, topics in sets.items():
        known = outcomes(topics)
        if figures := audit_trials(known):
            accuracy.show(name, figures)
            large += figures[1:] * (len(known) >= MIN_KNOWN)
    if large:
        accuracy.show(f"**mean of those with {MIN_KNOWN} known topics**", [None, fmean(large)])


def main():
    measures = {"variants": variants, "labels": labels, "audits": audits}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=measures)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    paths = sorted(options.folder.glob("*/truth.csv"))
    if not paths:
        parser.error(f"{options.folder} has no folder with a truth.csv in it")
    measures[options.measure]({path.parent.name: load(path.parent) for path in paths})


if __name__ == "__main__":
    main()
