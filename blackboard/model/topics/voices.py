"""Which says are independent of each other."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from blackboard.model.topics.votes import Provenance, Vote, link

Alias = Callable[[str], str]
"""Gives one name to sources that copy each other."""


class VoiceGroup(NamedTuple):
    members: list[Vote]
    """They share one source's weight."""
    echoes: list[Vote]
    """They add none."""


def links_of(say: Vote, alias: Alias = str) -> tuple[str, ...]:
    """Says that have any of these in common are one voice."""
    own, copied = link("source", say.source), alias(say.source)
    if copied == say.source:
        return (own, *say.links)
    return (own, link("source", copied), *say.links)


def are_independent(says: Sequence[Vote], alias: Alias = str) -> bool:
    """Whether each say is plainly a voice of its own, as it mostly is."""
    names = {alias(say.source) for say in says if not (say.links or say.hand)}
    return len(names) == len(says)


def voices_of(says: Sequence[Vote], alias: Alias = str) -> list[VoiceGroup]:
    """Groups says that agree on one value.

    An echo joins a voice and never joins two together: otherwise an agent that sums up two
    independent reports, citing both, would undo their promotion.
    """
    voices: list[VoiceGroup] = []
    known: dict[str, VoiceGroup] = {}
    for hand in Provenance:
        apart = []
        for say in says:
            if say.hand is not hand:
                continue
            heard = next((known[each] for each in links_of(say, alias) if each in known), None)
            if heard is None and hand is Provenance.REPEATED and voices:
                heard = voices[0]
            if heard is None:
                apart.append(say)
            else:
                heard.echoes.append(say)
        for members in [apart] if hand is Provenance.REPEATED and apart else _joined(apart, alias):
            voices.append(VoiceGroup(members, []))
            known.update((each, voices[-1]) for say in members for each in links_of(say, alias))
    return voices


def _joined(says: Sequence[Vote], alias: Alias) -> list[list[Vote]]:
    """The sets of says that links connect, by union-find."""
    parent = list(range(len(says)))

    def root(index: int) -> int:
        while parent[index] != index:
            parent[index] = index = parent[parent[index]]
        return index

    first: dict[str, int] = {}
    for index, say in enumerate(says):
        for each in links_of(say, alias):
            ours, theirs = root(index), root(first.setdefault(each, index))
            parent[max(ours, theirs)] = min(ours, theirs)
    sets: dict[int, list[Vote]] = {}
    for index, say in enumerate(says):
        sets.setdefault(root(index), []).append(say)
    return list(sets.values())
