"""Arrays with one row for each slot of the index, and what is done to them all."""

from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Slots = NDArray[np.intp]
Mask = NDArray[np.bool_]

_Column = TypeVar("_Column", bound=NDArray[Any])


def with_room(column: _Column, slot: int, fill: float = 0) -> _Column:
    """The column itself if it has a row for `slot`, else a longer copy."""
    if slot < len(column):
        return column
    rows = max(slot + 1, 64, len(column) * 3 // 2)
    longer = np.zeros_like(column, shape=(rows, *column.shape[1:]))
    longer[: len(column)] = column
    if fill:
        longer[len(column) :] = fill
    return cast(_Column, longer)


def best(scores: Floats, count: int) -> Slots:
    """The slots of the highest positive scores, best first."""
    # Partitioning is slow, above all on runs of zeros. The best of a sample bound it from below.
    sample = scores[::8]
    sample = sample[sample > 0]
    least = np.partition(sample, -count)[-count] if len(sample) > count else 0
    slots = np.flatnonzero(scores >= least if least else scores > 0)
    if len(slots) > count:
        kept = scores[slots]
        slots = slots[kept >= np.partition(kept, -count)[-count]]
    return slots[np.argsort(-scores[slots], kind="stable")[:count]]


def scaled(scores: Floats) -> Floats:
    """The scores as shares of the highest."""
    highest = scores.max(initial=0)
    return scores / highest if highest > 0 else scores
