"""The order in which agents are asked: by what an answer is worth for its cost."""

from collections.abc import Iterable, Mapping
from random import Random

from controller.corroboration.core.weights import Weights


def ask_order(
    costs: Mapping[str, float | None],
    voters: Iterable[str],
    attribute: str,
    weights: Weights,
    random: Random,
) -> list[str]:
    """Orders the agents that `costs` has. Those that would add no voice come last."""
    draws = {name: weights.sample_reliability(name, attribute, random) for name in costs}
    if known := [cost for cost in costs.values() if cost is not None]:
        usual = sum(known) / len(known)
        draws = {
            n: d / max(usual if (c := costs[n]) is None else c, 1e-9) for n, d in draws.items()
        }
    voices = set(map(weights.voice, voters))
    first: list[str] = []
    last: list[str] = []
    for name in sorted(costs, key=draws.__getitem__, reverse=True):
        (last if weights.voice(name) in voices else first).append(name)
        voices.add(weights.voice(name))
    return first + last
