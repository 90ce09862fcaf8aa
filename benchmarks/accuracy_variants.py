"""Resampled and synthetic variants of the sets. A set is a list of (votes, right value)."""

from collections import Counter
from random import Random

from controller.corroboration.core.weights import WeightedVote

MAX_TOPICS = 2500


def resampled(topics):
    """Harder forms of a real set, by name."""
    random = Random(0)
    topics = [topic for topic in topics if topic[1] is not None][:MAX_TOPICS]
    truths = [truth for _, truth in topics]
    rarest = Counter(truths).most_common()[-1][0]
    variants = {
        "sparse": [(random.sample(votes, min(3, len(votes))), truth) for votes, truth in topics],
        "heavy": _heavy(topics, random),
        "spammers": [
            (
                [
                    *votes[:5],
                    WeightedVote("random", random.choice(truths)),
                    WeightedVote("stuck", rarest),
                ],
                truth,
            )
            for votes, truth in topics
        ],
    }
    if len(set(truths)) <= 12:
        variants["skewed"] = _skewed(topics, random)
        variants["heavy and skewed"] = _heavy(variants["skewed"], random)
    return variants


def _heavy(topics, random):
    """The five busiest sources keep their answers, and the others three in ten."""
    busiest = dict(Counter(v.source for votes, _ in topics for v in votes).most_common(5))
    thinned = [
        ([v for v in votes if v.source in busiest or random.random() < 0.3], truth)
        for votes, truth in topics
    ]
    return [topic for topic in thinned if topic[0]]


def _skewed(topics, random):
    """The commonest value is right on 85% of the topics."""
    value, count = Counter(truth for _, truth in topics).most_common(1)[0]
    keep = count * 0.15 / 0.85 / (len(topics) - count)
    return [topic for topic in topics if topic[1] == value or random.random() < keep]


def synthetic(seed):
    def crowd(sources, answers, values, accuracy, *, skew=0, heavy=0, spammers=0, hard=0):
        random, names = Random(seed), [str(value) for value in range(values)]
        skills = [
            1 / values if random.random() < spammers else random.uniform(*accuracy)
            for _ in range(sources)
        ]
        topics = []
        for _ in range(2000):
            truth = names[0] if random.random() < skew else random.choice(names)
            wrong = [name for name in names if name != truth]
            lure = random.choice(wrong) if random.random() < hard else None
            asked = set()
            while len(asked) < answers:
                asked.add(int(sources * random.random() ** (1 + heavy)))
            votes = []
            for source in sorted(asked):
                value = truth if random.random() < skills[source] else random.choice(wrong)
                votes.append(
                    WeightedVote(f"s{source}", lure if lure and random.random() < 0.45 else value)
                )
            topics.append((votes, truth))
        return topics

    return {
        "equal sources": crowd(200, 3, 2, (0.75, 0.75)),
        "sparse": crowd(1500, 3, 3, (0.6, 0.85)),
        "heavy and skewed": crowd(40, 4, 2, (0.55, 0.95), skew=0.7, heavy=3, hard=0.2),
        "three sources": crowd(3, 3, 2, (0.7, 0.9), skew=0.8, hard=0.2),
        "10 values": crowd(60, 4, 10, (0.5, 0.8), heavy=2, hard=0.2),
        "40 values": crowd(30, 4, 40, (0.3, 0.8), heavy=2, hard=0.2),
        "spammers": crowd(40, 6, 3, (0.7, 0.9), heavy=1, spammers=0.4),
    }
