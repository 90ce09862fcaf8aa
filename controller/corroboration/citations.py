"""Traces an observation's citations back to their original sources."""

import re
from collections.abc import Mapping, Sequence

from blackboard.model.observations import observation_seq
from blackboard.model.topics.votes import Provenance, link
from namespaces.board_store import BoardStore
from namespaces.stores import memories, observations, topics
from namespaces.stores.observations import StoredObservation

_MAX_ROOTS = 32
_MEMORY_ID = re.compile(r"mem-([1-9][0-9]{0,13})")


async def trace_echoes(board: BoardStore, added: Sequence[StoredObservation]) -> dict[int, str]:
    """Returns the record of each echo among new observations, which are oldest first.

    The record is stored, so that a long chain of echoes is never walked twice, and a voice stays
    the same when what it cites is replaced.
    """
    echoes = [stored for stored in added if topics.is_echo(stored)]
    if not echoes:
        return {}
    ids = {id for echo in echoes for id in echo.cites[:_MAX_ROOTS]}
    cited = await observations.fetch(board, [seq for id in ids if (seq := observation_seq(id))])
    known = await topics.echoes(board, cited.values())
    seqs = {int(found[1]): id for id in ids if (found := _MEMORY_ID.fullmatch(id))}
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
    provenance, roots, shown = Provenance.DERIVED, list[str](), list[str]()
    for id in echo.cites[:_MAX_ROOTS]:
        original = cited.get(observation_seq(id) or 0)
        if original is None or original.seq >= echo.seq:
            roots.append(link("cited", id))
            if id in authors:
                roots.append(link("source", authors[id]))
            continue
        roots += [
            link("source", original.source),
            *topics.vote_of(original, known.get(original.seq)).links,
        ]
        if _side(original) == _side(echo):
            if original.key == echo.key:
                provenance = Provenance.REPEATED
            else:
                shown.append(original.key)
    # A chain of echoes lists its nearest source first, and the one that it started from last.
    return topics.echo_record(provenance, list(dict.fromkeys(roots))[-_MAX_ROOTS:], shown)


def _side(stored: StoredObservation) -> tuple[str, str, bool]:
    return stored.subject, stored.attribute, stored.refutes
