"""The methods that `accuracy.py` compares with. Each gives all of the best values."""

import warnings
from collections import Counter, defaultdict


def last_write(rows):
    return {row["subject"]: [row["value"]] for row in rows}


def majority(rows):
    votes = defaultdict(Counter)
    for row in _current(rows):
        votes[row["subject"]][row["value"]] += 1
    return {
        subject: [value for value, count in counts.items() if count == max(counts.values())]
        for subject, counts in votes.items()
    }


def dawid_skene(rows, max_values=50):
    """crowd-kit's. None for open answers: it needs a table of all values for every source."""
    if len({row["value"] for row in rows}) > max_values:
        return None
    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    names = {"subject": "task", "source": "worker", "value": "label"}
    frame = pd.DataFrame(_current(rows))[list(names)].rename(columns=names)
    with warnings.catch_warnings(action="ignore"):
        best = DawidSkene(n_iter=100).fit_predict(frame)
    return {subject: [value] for subject, value in best.items()}


def _current(rows):
    return list({(row["source"], row["subject"]): row for row in rows}.values())
