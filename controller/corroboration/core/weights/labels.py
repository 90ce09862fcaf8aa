"""Learns from labelled topics how the board's probabilities are wrong, for one attribute.

Agreement cannot show a mistake that most sources share. Labels can. A value's corrected score is

    slope * ln(probability) + the value's offset + the bonus of each source that supports it

and "none of these" has the probability that is left, with an offset of its own. A bonus has a part
of the source's own, and a part that follows its reliability. This is a logistic regression that
starts from "change nothing", and moves only as far as the labels justify.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from controller.corroboration.core.weights.arrays import Floats, Ints
from controller.corroboration.core.weights.records import Period, Record
from controller.corroboration.core.weights.scores import log_chance

MIN_LABELS = 5
_MAX_SOURCES, _MIN_BONUS_VOTES = 128, 10
_MAX_ROWS = 20_000
# How far each coefficient is expected to move: the standard deviation of its prior.
_SLOPE_SPREAD, _NONE_SPREAD, _ODDS_SPREAD, _OFFSET_SPREAD, _BONUS_SPREAD = 0.5, 1.0, 1.0, 0.6, 0.5
_SLOPE, _NONE, _ODDS, _SHARED_COLUMNS = range(4)
_MIN_SLOPE = 0.25
"""However often the board is wrong, a more probable value is not made less so for that."""
_MAX_OVERTURNED = 1.5
_MAX_STEPS, _CONVERGED = 30, 1e-4


class Support(NamedTuple):
    """A vote for a value, by a source that has a record on the attribute."""

    period: Period
    value: str
    factor: float
    odds: float
    """The log odds that the source is right."""


class Example(NamedTuple):
    """A labelled topic."""

    chances: dict[str, float]
    support: list[Support]
    right: str
    is_ruling: bool


@dataclass(frozen=True, slots=True)
class Correction:
    record: Record
    """For `scores.corrected` and `ratings.rate`."""
    bonuses: dict[Period, float]


@dataclass(frozen=True, slots=True)
class _Choices:
    """A row for each value of each topic, and one for its "none of these"."""

    features: Floats
    topic: Ints
    first_row: Ints
    right_row: Ints


def representative(examples: Sequence[Example]) -> list[Example]:
    """Leaves out the rulings if they overturn far more than the board's confidence predicts.

    People often rule only where the board is wrong. From those it would learn that it always is.
    """
    expected = overturned = 0.0
    for chances, _, right, is_ruling in examples:
        if is_ruling:
            best = max(chances.values())
            expected += 1 - best
            overturned += chances.get(right) != best
    is_biased = overturned > _MAX_OVERTURNED * expected + 1
    return [example for example in examples if not (is_biased and example.is_ruling)]


def fit_correction(examples: Sequence[Example], values: Sequence[str]) -> Correction:
    """`values` are the attribute's usual ones, if it has few. Each gets an offset."""
    support = [vote for example in examples for vote in example.support]
    busiest = Counter(vote.period for vote in support).most_common(_MAX_SOURCES)
    enough = min(_MIN_BONUS_VOTES, len(examples) / 2)
    periods = [period for period, votes in busiest if votes >= enough]
    mean_odds = sum(vote.odds for vote in support) / max(len(support), 1)
    # That coefficient moves every vote of a topic at once, so larger topics allow it less.
    odds_spread = _ODDS_SPREAD / max(len(support) / len(examples), 1) ** 0.5
    spread = [_SLOPE_SPREAD, _NONE_SPREAD, odds_spread]
    spread += [_OFFSET_SPREAD] * len(values) + [_BONUS_SPREAD] * len(periods)
    fitted = _regress(_choices(examples, [*values, *periods], mean_odds), np.array(spread))
    slope, none, per_odds, *own = fitted.round(4).tolist()
    record = {
        "slope": max(slope, _MIN_SLOPE),
        "none": none,
        "per_odds": per_odds,
        "mean_odds": mean_odds,
        "offsets": dict(zip(values, own[: len(values)], strict=True)),
    }
    return Correction(record, dict(zip(periods, own[len(values) :], strict=True)))


def _choices(examples: Sequence[Example], names: Sequence[object], mean_odds: float) -> _Choices:
    """`names` are the values and periods that get a column of their own."""
    column = {name: index for index, name in enumerate(names, _SHARED_COLUMNS)}
    blocks, right_rows, rows = [], [], 0
    for chances, support, right, _ in examples:
        row = {value: index for index, value in enumerate(chances)}
        block = np.zeros((len(row) + 1, _SHARED_COLUMNS + len(names)))
        block[:, _SLOPE] = [log_chance(p) for p in (*chances.values(), 1 - sum(chances.values()))]
        block[-1, _NONE] = 1
        for value in row.keys() & column.keys():
            block[row[value], column[value]] = 1
        for period, value, factor, odds in support:
            block[row[value], _ODDS] += factor * (odds - mean_odds)
            if period in column:
                block[row[value], column[period]] += factor
        blocks.append(block)
        right_rows.append(rows + row.get(right, len(row)))
        if (rows := rows + len(block)) > _MAX_ROWS:
            break
    topic = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
    first_rows = np.searchsorted(topic, np.arange(len(blocks)))
    return _Choices(np.concatenate(blocks), topic, first_rows, np.array(right_rows))


def _regress(choices: _Choices, spread: Floats) -> Floats:
    """The most probable coefficients, by Newton's method."""
    features, first = choices.features, choices.first_row
    unchanged = np.zeros(len(spread))
    unchanged[_SLOPE] = 1

    def judge(coefficients: Floats) -> tuple[float, Floats]:
        """How well they fit the labels and the prior, and the probability of each row."""
        score = features @ coefficients
        score -= np.maximum.reduceat(score, first)[choices.topic]
        score -= np.log(np.add.reduceat(np.exp(score), first))[choices.topic]
        penalty = (((coefficients - unchanged) / spread) ** 2).sum() / 2
        return float(score[choices.right_row].sum() - penalty), np.exp(score)

    coefficients = unchanged
    for _ in range(_MAX_STEPS):
        fit, chance = judge(coefficients)
        weighted = features * chance[:, None]
        expected = np.add.reduceat(weighted, first)
        gradient = (features[choices.right_row] - expected).sum(axis=0)
        gradient -= (coefficients - unchanged) / spread**2
        curvature = features.T @ weighted - expected.T @ expected + np.diag(spread**-2)
        step = np.linalg.solve(curvature, gradient)
        if step @ gradient < _CONVERGED:
            break
        while judge(coefficients + step)[0] < fit:
            step /= 2
        coefficients = coefficients + step
    return coefficients
