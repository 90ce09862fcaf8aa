"""Traces what an observation cites back to where it was first known."""

import re
from collections.abc import Mapping, Sequence

from blackboard.model.observations import observation_seq
from blackboard.model.topics.votes import Provenance, link
from blackboard.model.values import value_key
from namespaces.board_store import BoardStore
from namespaces.stores import memories, observations, topics
from namespaces.stores.observations import StoredObservation

_MOST_ROOTS = 32
_MEMORY = re.compile(r"mem-([1-9][0-9]{0,13})")


async def trace(board: BoardStore, echoes: Sequence[StoredObservation]) -> dict[int, str]:
    """The record of each echo, oldest first.

    It is kept, so that a long line of echoes is never walked twice, and a voice stays the same
    when what it cites is replaced.
    """
    ids = {id for echo in echoes for id in echo.cites[:_MOST_ROOTS]}
    cited = await observations.fetch(board, [seq for id in ids if (seq := observation_seq(id))])
    known = await topics.echoes(board, cited.values())
    seqs = {int(found[1]): id for id in ids if (found := _MEMORY.fullmatch(id))}
    remembered = await memories.fetch(board, list(seqs))
    authors = {seqs[seq]: memory.source for seq, memory in remembered.items()}
    for echo in echoes:
        known[echo.seq] = _record(echo, cited, known, authors)
    return {echo.seq: known[echo.seq] for echo in echoes}


def _record(
    echo: StoredObservation,
    cited: Mapping[int, StoredObservation],
    known: Mapping[int, str],
    authors: Mapping[str, str],
) -> str:
    hand, roots = Provenance.DERIVED, list[str]()
    for id in echo.cites[:_MOST_ROOTS]:
        first = cited.get(observation_seq(id) or 0)
        if first is None or first.seq >= echo.seq:
            roots.append(link("cited", id))
            if id in authors:
                roots.append(link("source", authors[id]))
            continue
        roots += [link("source", first.source), *topics.vote_of(first, known.get(first.seq)).links]
        if _statement(first) == _statement(echo):
            hand = Provenance.REPEATED
    # A line of echoes lists its nearest source first, and the one that it started from last.
    return topics.echo_record(hand, list(dict.fromkeys(roots))[-_MOST_ROOTS:])


def _statement(stored: StoredObservation) -> tuple[str, str, str, bool]:
    return stored.subject, stored.attribute, value_key(stored.value), stored.refutes
