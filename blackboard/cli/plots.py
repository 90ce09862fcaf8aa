"""The plot of `blackboard evaluate`."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from blackboard.cli import output
from blackboard.model.quality import Evaluation

_BLUE, _AMBER, _GREY = "#1d4ed8", "#b45309", "#9aa3b0"
_MAX_SOURCES, _MAX_NAME_CHARS = 10, 28


def plot_evaluation(result: Evaluation, path: Path) -> None:
    figure = Figure(figsize=(11, 4.6), layout="constrained")
    figure.suptitle(f"Scored against the right values of {output.count(result.topics, 'topic')}")
    left, right = figure.subplots(1, 2)
    _by_threshold(left, result)
    _by_source(right, result)
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.savefig(path, dpi=110)


def _by_threshold(axes: Axes, result: Evaluation) -> None:
    scores = result.by_threshold
    thresholds = [score.threshold for score in scores]
    right = [float("nan") if s.promotions_right is None else s.promotions_right for s in scores]
    axes.plot(thresholds, right, "o-", color=_BLUE, label="promotions that are right")
    promoted = [score.promoted for score in scores]
    axes.plot(thresholds, promoted, "s--", color=_AMBER, label="topics promoted")
    axes.set(title="What each threshold would promote", xlabel="Threshold", ylim=(0, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="y", color="#e5e7eb")
    axes.legend(loc="best", frameon=False)


def _by_source(axes: Axes, result: Evaluation) -> None:
    sources = result.by_source[:_MAX_SOURCES]
    names = ["the board", "majority vote", *(_short(each.source) for each in sources)]
    alone = [each.right * each.answered / result.topics for each in sources]
    colors = [_BLUE, _AMBER, *[_GREY] * len(sources)]
    bars = axes.barh(range(len(names)), [result.right, result.majority, *alone], color=colors)
    axes.bar_label(bars, fmt="{:.1%}", padding=3)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.invert_yaxis()
    axes.set(title="The board, a vote, and the best sources alone", xlim=(0, 1.1))
    axes.set(xlabel="Topics answered rightly")


def _short(name: str) -> str:
    name = output.safe(name)
    return name if len(name) <= _MAX_NAME_CHARS else name[: _MAX_NAME_CHARS - 1] + "…"
