"""The order in which agents are asked: by what an answer is worth for its cost."""

import math
from collections.abc import Iterable, Mapping
from random import Random
from statistics import fmean

from controller.corroboration.core.weights import Weights, priors

_WORTH_EXPONENT = 4
"""With 1, weak and cheap agents would use up the budget, and be promoted when they err together."""
_DISPUTED_WORTH_EXPONENT = 16
"""Once answers differ, the best are asked almost whatever they cost."""
_MIN_RELATIVE_COST = 1e-3
"""A free agent still takes time and a place in the budget."""
_CHANCE = 1 / (1 + priors.WRONG_VALUES)


def ask_order(
    costs: Mapping[str, float | None],
    voters: Iterable[str],
    attribute: str,
    weights: Weights,
    random: Random,
    *,
    is_disputed: bool = False,
) -> list[str]:
    """Orders the agents that `costs` has, unless muted. Those that would add no voice come last.

    An unknown cost counts as the mean of the others. Where costs do not differ, the order is that
    of a random draw from each one's reliability, so that little-known agents get a turn.
    """
    heard = (name for name in costs if not weights.is_muted(name))
    names = sorted(heard, key=lambda name: -weights.sample_reliability(name, attribute, random))
    known = [cost for cost in costs.values() if cost is not None]
    if len(set(known)) > 1:
        exponent = _DISPUTED_WORTH_EXPONENT if is_disputed else _WORTH_EXPONENT
        usual, lowest = fmean(known), max(known) * _MIN_RELATIVE_COST

        def cost_for_worth(name: str) -> float:
            cost = usual if (given := costs[name]) is None else max(given, lowest)
            return cost / _worth(_optimistic_reliability(name, attribute, weights)) ** exponent

        names.sort(key=cost_for_worth)
    voices = set(map(weights.voice, voters))
    first: list[str] = []
    last: list[str] = []
    for name in names:
        (last if weights.voice(name) in voices else first).append(name)
        voices.add(weights.voice(name))
    return first + last


def _optimistic_reliability(name: str, attribute: str, weights: Weights) -> float:
    """One standard deviation above the estimate, so that a little-known agent is tried."""
    reliability, (checked, _) = weights.reliability(name, attribute), weights.track_record(name)
    return reliability + math.sqrt(reliability * (1 - reliability) / (checked + priors.VOTES + 1))


def _worth(reliability: float) -> float:
    """The log odds that one answer is expected to add to the right value, against a wrong one."""
    right = min(max(reliability, _CHANCE + 0.01), priors.MAX_RELIABILITY)
    wrong = (1 - right) / priors.WRONG_VALUES
    return (right - wrong) * math.log(right / wrong)
