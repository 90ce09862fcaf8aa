"""Groups votes into independent voices."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from blackboard.model.topics.votes import Provenance, Vote, link

Alias = Callable[[str], str]
"""Maps sources that copy each other to one name."""


class VoiceGroup(NamedTuple):
    members: list[Vote]
    """They share one source's weight."""
    echoes: list[Vote]
    """They add no weight."""


def links_of(vote: Vote, alias: Alias = str) -> tuple[str, ...]:
    """Votes that have any of these in common are one voice."""
    own, copied = link("source", vote.source), alias(vote.source)
    if copied == vote.source:
        return (own, *vote.links)
    return (own, link("source", copied), *vote.links)


def are_independent(votes: Sequence[Vote], alias: Alias = str) -> bool:
    """A quick test that each vote is a voice of its own, which is the usual case."""
    names = {alias(vote.source) for vote in votes if not (vote.links or vote.provenance)}
    return len(names) == len(votes)


def voices_of(votes: Sequence[Vote], alias: Alias = str) -> list[VoiceGroup]:
    """Groups votes that agree on one value.

    An echo joins a voice and never joins two together: otherwise an agent that sums up two
    independent reports, citing both, would undo their promotion.
    """
    voices: list[VoiceGroup] = []
    known: dict[str, VoiceGroup] = {}
    for provenance in Provenance:
        unattached = []
        for vote in votes:
            if vote.provenance is not provenance:
                continue
            voice = next((known[each] for each in links_of(vote, alias) if each in known), None)
            if voice is None and provenance is Provenance.REPEATED and voices:
                voice = voices[0]
            if voice is None:
                unattached.append(vote)
            else:
                voice.echoes.append(vote)
        for members in (
            [unattached]
            if provenance is Provenance.REPEATED and unattached
            else _connected(unattached, alias)
        ):
            voices.append(VoiceGroup(members, []))
            known.update((each, voices[-1]) for vote in members for each in links_of(vote, alias))
    return voices


def _connected(votes: Sequence[Vote], alias: Alias) -> list[list[Vote]]:
    """The sets of votes that links connect, by union-find."""
    parent = list(range(len(votes)))

    def root(index: int) -> int:
        while parent[index] != index:
            parent[index] = index = parent[parent[index]]
        return index

    first: dict[str, int] = {}
    for index, vote in enumerate(votes):
        for each in links_of(vote, alias):
            ours, theirs = root(index), root(first.setdefault(each, index))
            parent[max(ours, theirs)] = min(ours, theirs)
    sets: dict[int, list[Vote]] = {}
    for index, vote in enumerate(votes):
        sets.setdefault(root(index), []).append(vote)
    return list(sets.values())
