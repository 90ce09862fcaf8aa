"""What a topic has beside its findings: its question, its wait, and its groups of wordings.

It is part of each version, so a read at an earlier position has the record of that moment. Most
topics need none.
"""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

_NO_KEYS: Mapping[str, str] = MappingProxyType({})
_MAPS = ("wordings", "ids")


class TopicRecord(NamedTuple):
    """It holds numbers and hashes only. The names of its fields are stored."""

    question: int = 0
    """The seq of the observation or command that gave the question."""
    first_answer: int = 0
    """The time of the first answer or abstention."""
    has_quorum: bool = False
    waiting: bool = False
    """Nothing can be promoted yet, for want of a quorum."""
    answered: int = 0
    """While it is waiting: how many voices have answered or abstained."""
    timed_out: bool = False
    """The policy's `within` has passed."""
    abstentions: int = 0
    matched: bool = False
    """A match rule groups its values."""
    wordings: Mapping[str, str] = _NO_KEYS
    """A wording's finding, by their keys, where the two differ. Never changed in place."""
    ids: Mapping[str, str] = _NO_KEYS
    """A finding's id, where it is not its key: the key follows the wording that is shown."""
    announced: Mapping[str, int] = MappingProxyType({})
    """Under a tolerance, by id: the seq of the value that a finding was promoted with, if it now
    shows another."""
    lists: int = 0
    """How many of its current votes are whole lists. With any, it is a set."""
    ignored_merges: Sequence[int] = ()
    """The seqs of the merges by judges whose verdicts do not count."""
    by_verdict: Sequence[str] = ()
    """Under `requires`: the wordings that only an unlisted judge has joined to their finding."""
    fallen: Sequence[str] = ()
    """The ids of the findings that current votes rest on, and that are not promoted."""

    def finding_of(self, key: str) -> str:
        """The key of a wording's finding, or `ABSTENTION_KEY`."""
        return self.wordings.get(key, key)

    def deadline(self, within: float | None) -> int | None:
        """The time at which a policy's `within` ends."""
        return self.first_answer + round(within * 1e6) if within and self.first_answer else None

    def id_of(self, key: str) -> str:
        return self.ids.get(key, key)


NO_RECORD = TopicRecord()


def encode_record(record: TopicRecord, base: TopicRecord) -> bytes:
    """Of the maps, only what differs from `base`."""
    fields = record._asdict()
    for name in _MAPS:
        fields[name] = _difference(fields[name], getattr(base, name))
    return to_json({name: value for name, value in fields.items() if value})


def _difference(new: Mapping[str, str], old: Mapping[str, str]) -> dict[str, str | None]:
    if new is old:
        return {}
    return {key: new.get(key) for key, _ in sorted(new.items() ^ old.items())}


def decode_record(encoded: Iterable[bytes]) -> TopicRecord:
    """The last of these records. Each is the base of the next."""
    fields: dict[str, Any] = {}
    maps: dict[str, dict[str, str | None]] = {}
    for text in encoded:
        fields = from_json(text)
        for name in _MAPS:
            maps.setdefault(name, {}).update(fields.pop(name, ()))
    for name, entries in maps.items():
        fields[name] = {key: value for key, value in entries.items() if value}
    return TopicRecord(**fields)
