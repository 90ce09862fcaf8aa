"""Helpers for columns: arrays with one row for each slot (position of an entry) of the index."""

from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Slots = NDArray[np.intp]
Mask = NDArray[np.bool_]

_Column = TypeVar("_Column", bound=NDArray[Any])


def grow(column: _Column, slot: int, fill: float = 0) -> _Column:
    """Returns the column if it has a row for `slot`, else a longer copy."""
    if slot < len(column):
        return column
    rows = max(slot + 1, 64, len(column) * 3 // 2)
    longer = np.zeros_like(column, shape=(rows, *column.shape[1:]))
    longer[: len(column)] = column
    if fill:
        longer[len(column) :] = fill
    return cast(_Column, longer)


def top_slots(scores: Floats, count: int) -> Slots:
    """The slots of the highest positive scores, best first."""
    # Partitioning is slow, above all on runs of zeros, so a sample first gives a lower bound.
    sample = scores[::8]
    sample = sample[sample > 0]
    cutoff = np.partition(sample, -count)[-count] if len(sample) > count else 0
    slots = np.flatnonzero(scores >= cutoff if cutoff else scores > 0)
    if len(slots) > count:
        kept = scores[slots]
        slots = slots[kept >= np.partition(kept, -count)[-count]]
    return slots[np.argsort(-scores[slots], kind="stable")[:count]]


def normalize(scores: Floats) -> Floats:
    """Divides the scores by the highest."""
    highest = scores.max(initial=0)
    return scores / highest if highest > 0 else scores
