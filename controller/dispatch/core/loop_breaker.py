"""The loop breaker: parks a task whose line of causes repeats too often or is too deep."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from blackboard.model.dispatch_records import ChainStep


class DetectedLoop(NamedTuple):
    reason: Literal["rounds", "depth"]
    cycle: list[str]


def detect_loop(
    causes: Sequence[ChainStep], max_rounds: int, max_depth: int
) -> DetectedLoop | None:
    """Checks the task that is the last of `causes`."""
    last = causes[-1]
    same_agent = [at for at, step in enumerate(causes) if step.agent == last.agent]
    same_topic = [at for at in same_agent if causes[at].topic == last.topic]
    if len(same_topic) > max_rounds:
        return DetectedLoop("rounds", _last_cycle(causes, same_topic))
    if len(causes) > max_depth:
        return DetectedLoop("depth", _last_cycle(causes, same_agent))
    return None


def _last_cycle(causes: Sequence[ChainStep], repeats: list[int]) -> list[str]:
    return [step.agent for step in causes[repeats[-2] :]] if len(repeats) > 1 else []
