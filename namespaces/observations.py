"""Stored observations, and reading them. `observing.py` writes them.

| Key | Holds |
|---|---|
| `observations` | seq → `[time, restates, [source, namespace, subject, attribute, value, confidence, extras?]]` |
| `observation_ends` | seq → "retracted N" or "expired N", where N is the seq of that entry |
| `observation_blocks` | each `seq // 256` that has a record, so that a listing skips empty stretches |
| `observations_by_subject` | `<subject id><padded seq><attribute id>` |
| `standing` | `<topic id><value key><padded seq>` of open observations, until the controller drops one |
| `marks` | a lasting key of an imported row or of a task's observation → "seq file" |
"""  # noqa: E501

from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic_core import from_json

from blackboard.model.observations import Observation, observation_id
from blackboard.model.record import from_micros
from blackboard.model.values import SUBJECT_ID_CHARS, attribute_id, subject_id
from namespaces.keys import padded, starting_with
from namespaces.scripts import Script
from namespaces.store import PAGE_BYTES, BoardStore
from namespaces.timers import on_timer

_FETCH = Script("observations/fetch")
_BLOCK = 256
_MOST_SEQS = 1024

on_timer("observation", Script("observations/expire"))


class Stored(NamedTuple):
    """An observation as it is stored. Times are microseconds."""

    seq: int
    time: int
    source: str
    namespace: str
    subject: str
    attribute: str
    value: Any
    confidence: float | None
    observed_at: int
    restates: bool = False
    """It was made in a task that a promotion of this very value woke."""
    note: str | None = None
    evidence: Sequence[Any] = ()
    origin: str | None = None
    cites: Sequence[str] = ()
    refutes: bool = False
    ttl: float | None = None
    group: str | None = None
    mark: str | None = None
    ended: str | None = None
    """`retracted` or `expired`. Only `fetch` fills it in; a log entry's record has none."""
    ended_at: int | None = None
    """The seq of the entry that ended it."""

    def fields(self) -> dict[str, Any]:
        """The fields of the public record."""
        time = from_micros(self.time)
        return {
            "id": observation_id(self.seq),
            "seq": self.seq,
            "time": time,
            "source": self.source,
            "namespace": self.namespace,
            "subject": self.subject,
            "attribute": self.attribute,
            "value": self.value,
            "confidence": self.confidence,
            "note": self.note,
            "evidence": list(self.evidence),
            "origin": self.origin,
            "cites": list(self.cites),
            "refutes": self.refutes,
            "observed_at": time if self.observed_at == self.time else from_micros(self.observed_at),
            "ttl": self.ttl,
            "ended": self.ended,
        }

    def public(self) -> Observation:
        return Observation.model_validate(self.fields())

    def as_of(self, seq: int | None) -> "Stored":
        """The observation as it stood at `seq`: not yet ended, perhaps."""
        if seq is not None and self.ended_at is not None and self.ended_at > seq:
            return self._replace(ended=None, ended_at=None)
        return self


_NO_EXTRAS = tuple(Stored._field_defaults.values())[1:]


def decode(seq: int, record: Sequence[Any], end: str = "") -> Stored:
    time, restates, said = record
    if len(said) == 6 and not end:
        return Stored._make((seq, time, *said, time, restates == 1, *_NO_EXTRAS))
    source, namespace, subject, attribute, value, confidence = said[:6]
    extras = dict(said[6]) if len(said) > 6 else {}
    if end:
        extras["ended"], _, ended_at = end.partition(" ")
        extras["ended_at"] = int(ended_at)
    observed_at = min(extras.pop("observed_at", time), time)
    return Stored(
        seq, time, source, namespace, subject, attribute, value, confidence, observed_at,
        restates == 1, **extras,
    )  # fmt: skip


async def fetch_some(
    board: BoardStore, seqs: Sequence[int], budget: int = PAGE_BYTES
) -> tuple[list[Stored], int]:
    """The first of these observations that fit the budget, and how many seqs that covers."""
    if not seqs:
        return [], 0
    looked, found = await board.run(_FETCH, budget, *seqs[:_MOST_SEQS])
    return [decode(*item) for item in from_json(found)], looked


async def fetch(board: BoardStore, seqs: Sequence[int]) -> dict[int, Stored]:
    """These observations by seq, leaving out those that were erased."""
    found: dict[int, Stored] = {}
    done = 0
    while done < len(seqs):
        some, looked = await fetch_some(board, seqs[done : done + _MOST_SEQS])
        found.update((stored.seq, stored) for stored in some)
        done += looked
    return found


async def scan(
    board: BoardStore, after: int, *, subject: str | None = None, attribute: str | None = None
) -> tuple[list[Stored], int | None]:
    """Some observations after a seq, oldest first, and where to go on (None at the end).

    `attribute` narrows the scan only together with `subject`.
    """
    if subject is None:
        seqs, further = await _in_blocks(board, after)
    else:
        seqs, further = await _of_subject(board, after, subject, attribute)
    found, looked = await fetch_some(board, seqs)
    return found, seqs[looked - 1] if looked < len(seqs) else further


async def _in_blocks(board: BoardStore, after: int) -> tuple[list[int], int | None]:
    blocks = await board.read(
        "ZRANGEBYSCORE", "observation_blocks", (after + 1) // _BLOCK, "+inf", "LIMIT", 0, 2
    )
    if not blocks:
        return [], None
    start = int(blocks[0]) * _BLOCK
    seqs = list(range(max(start, after + 1), start + _BLOCK))
    return seqs, seqs[-1] if len(blocks) > 1 else None


async def _of_subject(
    board: BoardStore, after: int, subject: str, attribute: str | None
) -> tuple[list[int], int | None]:
    prefix = subject_id(subject)
    members: list[bytes] = await board.read(
        "ZRANGEBYLEX",
        "observations_by_subject",
        f"[{prefix}{padded(after + 1)}",
        starting_with(prefix)[1],
        "LIMIT",
        0,
        _MOST_SEQS,
    )
    place = slice(SUBJECT_ID_CHARS, SUBJECT_ID_CHARS + len(padded(0)))
    suffix = b"" if attribute is None else attribute_id(attribute).encode()
    seqs = [int(member[place], 16) for member in members if member.endswith(suffix)]
    return seqs, int(members[-1][place], 16) if len(members) == _MOST_SEQS else None
