"""Finds the lowest threshold at which audits show that enough promotions are right.

This is Learn-then-Test (Angelopoulos and others, 2021). Thresholds are tested from strict to loose,
and the first that fails ends the test, so trying many of them adds no risk. Testing again after
each audit would add risk, since luck passes some test in the end. So there are tests only at fixed
numbers of audits, and they share the risk between them.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from controller.corroboration.core.quality.binomial import (
    Interval,
    chance_of_at_most,
    share_interval,
)

CONFIDENCE = 0.9
"""The chance that no threshold is ever certified wrongly. The risks below add up to the rest."""
_EARLY_RISK, _MAIN_RISK, _LATER_RISK = 0.003, 0.084, 0.01
_MAIN_MISTAKES = 20
"""The main test has enough audits for this many mistakes at the target: 200 for 0.9."""
_EARLY_SHARES = (0.3, 0.5)
_FIRST_MISTAKES = 6
"""The first threshold has audits enough for this many mistakes. With fewer, a good one fails."""
_STEP = 0.05
"""Each threshold lets in this much more of the topics."""


class Audit(NamedTuple):
    """A topic that was drawn at random, labelled, and not learned from."""

    confidence: float | None
    """That of its best finding. None if no threshold would promote it, as with too few voices."""
    is_right: bool


@dataclass(frozen=True, slots=True)
class Certificate:
    threshold: float | None
    """None until the audits show the precision. Nothing may be promoted until then."""
    audits: int
    audits_needed: int
    """How many more the next test takes. With a threshold, that test can only lower it."""
    promoted: int
    """The audits at or above the threshold. Without one, those at the first that is tested."""
    right: int
    """How many of those are right."""
    interval: Interval
    """Where their precision lies, at `CONFIDENCE`. It informs, and is not the test."""


def certify(audits: Sequence[Audit], confidences: Sequence[float], precision: float) -> Certificate:
    """Certifies that at least `precision` of the topics at or above a threshold are right.

    `audits` are in the order in which they were drawn. `confidences` are those of all the topics
    that a threshold could promote, or of a random sample of them. They place the thresholds.
    """
    if not 0 < precision < 1:
        raise ValueError(f"precision must be between 0 and 1, not {precision}")
    audited = np.array([-1 if audit.confidence is None else audit.confidence for audit in audits])
    wrong = np.array([not audit.is_right for audit in audits], dtype=bool)
    ranked, allowed = np.sort(confidences)[::-1], 1 - precision
    passed = []
    for size, risk in _schedule(allowed):
        if size > len(audits):
            break
        for threshold in _thresholds(ranked, audited[:size], allowed):
            above = wrong[:size][audited[:size] >= threshold]
            if chance_of_at_most(int(above.sum()), len(above), allowed) > risk:
                break
            passed.append(threshold)
    # Audits that came after a test can still speak against its result.
    lowest = min((t for t in passed if wrong[audited >= t].mean() <= allowed), default=None)
    shown = next(_thresholds(ranked, audited, allowed), 0.0) if lowest is None else lowest
    promoted, right = int((audited >= shown).sum()), int((~wrong[audited >= shown]).sum())
    interval = share_interval(right, promoted, CONFIDENCE)
    return Certificate(lowest, len(audits), size - len(audits), promoted, right, interval)


def _schedule(allowed: float) -> Iterator[tuple[int, float]]:
    """The number of audits of each test, and its chance of passing a threshold wrongly."""
    main = math.ceil(round(_MAIN_MISTAKES / allowed, 6))
    for share in _EARLY_SHARES:
        yield math.ceil(share * main), _EARLY_RISK
    yield main, _MAIN_RISK
    for later in count(1):
        yield main * 2**later, _LATER_RISK / (later * (later + 1))


def _thresholds(
    ranked: NDArray[np.float64], audited: NDArray[np.float64], allowed: float
) -> Iterator[float]:
    """From strict to loose. They must not depend on which audits are right."""
    if len(ranked):
        first = _FIRST_MISTAKES / max(allowed * (audited >= 0).sum(), _FIRST_MISTAKES)
        for share in (*np.arange(first, 1, _STEP), 1):
            yield float(ranked[max(round(share * len(ranked)), 1) - 1])
