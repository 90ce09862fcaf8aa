"""The calibration plot of `accuracy.py`."""

import matplotlib.pyplot as plt
import numpy as np

EDGES = [0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98]


def curve(confidence, right, weight, min_topics=0):
    """The mean confidence and the share that is right, in each bin that has over `min_topics`."""
    bins = np.digitize(confidence, EDGES)
    full = np.bincount(bins) > min_topics
    mass = np.bincount(bins, weight)[full]
    return [np.bincount(bins, weight * column)[full] / mass for column in (confidence, right)]


def draw(leaders, path):
    """`leaders` gives, for each set, every topic's best confidence and whether it was right."""
    figure, axes = plt.subplots(figsize=(6, 5), layout="constrained")
    axes.plot([0, 1], [0, 1], color="black", linewidth=0.8, linestyle="--", label="calibrated")
    axes.axvline(0.9, color="#b45309", linewidth=0.8, label="promotion threshold")
    columns = []
    for index, topics in enumerate(leaders):
        confidence, right = np.array(topics, dtype=float).T
        columns.append((confidence, right, np.full(len(right), 1 / len(right))))
        label = None if index else "one set (bins of over 30 topics)"
        axes.plot(*curve(*columns[-1], min_topics=30), color="#b8bec8", linewidth=0.9, label=label)
    pooled = curve(*map(np.concatenate, zip(*columns, strict=True)))
    axes.plot(*pooled, "o-", color="#1d4ed8", linewidth=2, label="all sets, weighted equally")
    axes.set(xlim=(0.15, 1), ylim=(0.15, 1.01))
    axes.set(xlabel="Confidence of a topic's best finding", ylabel="Share that is right")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", frameon=False)
    figure.savefig(path, dpi=110)
