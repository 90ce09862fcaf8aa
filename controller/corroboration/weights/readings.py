"""Choosing between whole readings of the evidence.

Agreement alone cannot tell a bloc of copiers from a group of good sources: each makes a reading
in which it is right and the other shares mistakes. The plain reading stands unless a rival has
clearly the better case.
"""

from dataclasses import dataclass

import numpy as np

from controller.corroboration.weights.copying import Blocs, Meetings, no_blocs
from controller.corroboration.weights.panel import Floats, Ints, Panel, total
from controller.corroboration.weights.reliability import believe, robust_start, standing, sweep

_ROUNDS, _SWEEPS = 3, 3
# Likeness and doubt, for sources that are identical, nearly identical and merely alike.
_TWINS = ((0.995, 0.075), (0.96, 0.6))
_ALIKE = (0.5, 3.0)
_BACKING = 0.75
_CLEAR_MAJORITY, _PER_DISPUTED, _LANDSLIDE = 1.3, 6.0, 2.5
_RULINGS_LEAD = 2


@dataclass(frozen=True, slots=True)
class Reading:
    belief: Floats
    blocs: Blocs


def best_reading(panel: Panel, meetings: Meetings) -> Reading:
    plain = no_blocs(panel)
    best = _develop(panel, meetings, robust_start(panel, plain.votes), plain)
    if len(meetings):
        tried = plain
        for level in (*_TWINS, _ALIKE):
            blocs = meetings.lookalikes(*level)
            if level in _TWINS:
                twin = blocs.label
            if not np.array_equal(blocs.label, tried.label):
                tried = blocs
                rival = _develop(panel, meetings, robust_start(panel, blocs.votes), blocs)
                if _overturns(panel, meetings, rival, best, twin):
                    best = rival
    if panel.finding_settled.any():
        # Trust earned on ruled topics alone, which lets a few rulings turn a wrong majority.
        ruled = panel.finding_settled[panel.finding] * panel.factor
        known = standing(panel, panel.finding_upheld.astype(np.float64), plain.votes, ruled)
        start = panel.with_rulings(believe(panel, known, plain.votes))
        rival = _develop(panel, meetings, start, plain)
        if _rulings_foreseen(panel, rival) >= _rulings_foreseen(panel, best) + _RULINGS_LEAD:
            best = rival
    return best


def _develop(panel: Panel, meetings: Meetings, belief: Floats, blocs: Blocs) -> Reading:
    for _ in range(_ROUNDS):
        blocs = meetings.copiers(belief, blocs)
        belief = sweep(panel, belief, blocs.votes, _SWEEPS)
    return Reading(belief, blocs)


def _overturns(panel: Panel, meetings: Meetings, rival: Reading, held: Reading, twin: Ints) -> bool:
    """Judges by the topics on which the two readings differ."""
    ours, theirs = panel.leaders(held.belief), panel.leaders(rival.belief)
    disputed = (ours != theirs)[panel.topic]
    for_held = disputed & (panel.finding == ours[panel.topic])
    for_rival = disputed & (panel.finding == theirs[panel.topic])
    spoke = total(panel.source, disputed, panel.sources) + 2

    holding = total(panel.source, for_held, panel.sources) / spoke
    leaning = total(panel.source, for_rival, panel.sources) / spoke
    held_voices = len(np.unique(twin[holding > _BACKING]))
    rival_voices = len(np.unique(twin[leaning > _BACKING]))
    if held_voices <= 1 and rival_voices >= 1:
        # Were the lone voice simply right, its opponents would agree with it more than with
        # each other.
        opponents = leaning > (_BACKING if rival_voices > 1 else holding)
        among = meetings.agreement(opponents, opponents)
        across = meetings.agreement(opponents, holding > _BACKING)
        if len(np.unique(twin[opponents])) >= 2 and among > across:
            return True
    # Each reading's suspects are discounted, so that neither side judges its own case.
    votes = np.minimum(held.blocs.votes, rival.blocs.votes)
    # A loose majority that shares stale values also wins this vote narrowly, against good
    # sources that agree. So the more a rival would change, the more it must win by.
    needed = min(_CLEAR_MAJORITY + _PER_DISPUTED * float(disputed.mean()), _LANDSLIDE)
    return rival_voices >= 2 and bool(votes[for_rival].sum() >= needed * votes[for_held].sum())


def _rulings_foreseen(panel: Panel, reading: Reading) -> int:
    known = standing(panel, reading.belief, reading.blocs.votes, panel.factor)
    leaders = panel.leaders(believe(panel, known, reading.blocs.votes))
    return int(panel.finding_upheld[leaders].sum())
