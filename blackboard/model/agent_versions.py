"""Combines the triggers of an agent's versions, which run side by side during a deploy."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from blackboard.model.triggers import Trigger


class OlderTrigger(NamedTuple):
    """A trigger that the agent's newest version does not have."""

    trigger: Trigger
    age: int
    """How many versions are newer."""
    last_seq: float = math.inf
    """If no process has it any more: the last event that it applies to."""


def older_triggers(
    newest: Sequence[Trigger], versions: Iterable[tuple[Sequence[Trigger], float]]
) -> list[OlderTrigger]:
    """What each version, newest first and with its last seq, adds to those before it.

    A trigger that waits for the same as one of theirs is that one, if their handlers have the same
    name, or if this version lacks the other's handler: it was renamed.
    """
    known, added = list(newest), []
    # A trigger that a running process has must not be taken for a retired one.
    by_end = sorted(enumerate(versions, 1), key=lambda pair: -pair[1][1])
    for age, (triggers, last_seq) in by_end:
        own, theirs = ({trigger.id for trigger in each} for each in (triggers, known))
        renamed = Counter(trigger.awaited for trigger in known if trigger.id not in own)
        for trigger in (trigger for trigger in triggers if trigger.id not in theirs):
            if renamed[trigger.awaited]:
                renamed[trigger.awaited] -= 1
            else:
                known.append(trigger)
                added.append(OlderTrigger(trigger, age, last_seq))
    return added
