"""The records of a board's sources: reading them, replacing them, muting and versions."""

from collections.abc import Collection, Iterable, Mapping
from random import Random
from typing import NamedTuple

from controller.corroboration.core.weights import ratings
from controller.corroboration.core.weights.ratings import Rating
from controller.corroboration.core.weights.records import (
    BOARD_KEY,
    EMPTY,
    NEW_SOURCE,
    SOURCE_PREFIX,
    Record,
    attribute_key,
    profile_key,
    source_key,
)
from controller.corroboration.core.weights.training_set import TrainingSet

_MAX_CACHED_SOURCES, _MAX_CACHED_ATTRIBUTES = 20_000, 32
_SET_BY_USERS = ("muted", "reset", "version")


class Drift(NamedTuple):
    """A source's reliability changed, from its vote at the seq `since` on."""

    source: str
    since: int
    before: float
    after: float


class SourceRecords:
    """Holds the records of `records.py`, and notes which of them have to be stored again."""

    def __init__(self, records: Mapping[str, Record] | None = None) -> None:
        # A record is replaced, never edited, so it can be shared with the caller.
        self._records = dict(records or {})
        self._changed: set[str] = set()
        self._cache: dict[str, dict[str, Rating]] = {}
        self._drifts: list[Drift] = []
        self._voices: dict[str, str | None] = {}
        self.voices_revision = 0
        """Changes with which sources are muted or share a voice. Most refits leave it as it is."""
        self._index_sources()
        self.refits: int = self._records.get(BOARD_KEY, EMPTY).get("refits", 0)
        """How often all scores have become outdated: by a refit, or by muting."""
        self.suspects_drift = False
        """A source has made so many mistakes lately that a refit should look at it now."""

    @staticmethod
    def record_keys(sources: Iterable[str]) -> list[str]:
        """The records that every method needs which takes a source and no attribute."""
        return [source_key(source) for source in sources]

    def take_changes(self) -> dict[str, Record | None]:
        """The records changed since the last call; None means delete."""
        changed, self._changed = self._changed, set()
        return {key: self._records.get(key) for key in sorted(changed)}

    def take_drifts(self) -> list[Drift]:
        """What refits have found since the last call. Commit it together with the changes."""
        drifts, self._drifts = self._drifts, []
        return drifts

    def training_set(self) -> TrainingSet:
        """An empty set for the next refit, which knows who is muted and who has changed."""
        return TrainingSet(since=self._since, muted=frozenset(self._muted))

    def replace(self, records: Mapping[str, Record]) -> None:
        """Replaces all that was learned with a refit's result. Versions and muting stay."""
        new, outdated = dict(records), []
        for source, old in self._sources():
            key = source_key(source)
            fitted = new.get(key, NEW_SOURCE)
            if fitted.get("since", 0) > old.get("since", 0):
                before, after = (_share_right(r) for r in (fitted["earlier"], fitted))
                self._drifts.append(Drift(source, fitted["since"], before, after))
            if "muted" in old and key not in new:
                # The refit left it out. Its last record shows why it was muted.
                fitted = fitted | {n: old[n] for n in (*NEW_SOURCE, "since") if n in old}
            if kept := {name: old[name] for name in _SET_BY_USERS if name in old}:
                new[key] = fitted | kept
                if fitted.get("since", 0) < old.get("since", 0):
                    outdated.append((source, old["since"]))
        previous, self._records = self._records, new
        for source, since in outdated:  # Its version changed while the refit ran.
            self._start_period(source, since)
        self._index_sources()
        self._outdate_scores()
        self._changed.update(previous.keys() - new.keys())
        self._changed.update(key for key, record in new.items() if previous.get(key) != record)
        self.suspects_drift = False

    def forget(self, source: str) -> None:
        """Erases a source's records. Refit afterwards, to erase its effect on those of others."""
        for key in (source_key(source), *self._profile_keys(source)):
            if self._records.pop(key, None) is not None:
                self._changed.add(key)
        self._cache.pop(source, None)
        self._since.pop(source, None)
        self._muted.discard(source)
        self._note_voices()

    def set_muted(self, source: str, muted: bool) -> bool:
        """A muted source's votes count for nothing. Returns whether this changed anything."""
        if muted == self.is_muted(source):
            return False
        record = {name: value for name, value in self._record(source).items() if name != "muted"}
        self._put(source, source_key(source), record | {"muted": True} if muted else record)
        self._muted ^= {source}
        self._note_voices()
        self._outdate_scores()
        return True

    def set_version(self, source: str, version: str, seq: int) -> bool:
        """Starts a new record from `seq` on, unless this is the source's version already.

        The old record still weighs the old votes, and is a weak prior for the new one.
        Returns whether the version changed.
        """
        if version == self.version(source):
            return False
        self._put(source, source_key(source), self._record(source) | {"version": version})
        self._start_period(source, seq)
        return True

    def reset(self, source: str, seq: int) -> None:
        """Starts a new record from `seq` on, as a new version does."""
        self._put(source, source_key(source), self._record(source) | {"reset": True})
        self._start_period(source, seq)

    def period_start(self, source: str) -> int:
        """The seq at which its present record began, or 0 if it has had only one."""
        return int(self._since.get(source, 0))

    def earlier_reliability(self, source: str) -> float | None:
        earlier = self._record(source).get("earlier")
        return ratings.reliability(earlier) if earlier and earlier["says"] else None

    @property
    def muted(self) -> Collection[str]:
        return self._muted

    def are_own_voices(self, sources: Iterable[str]) -> bool:
        """Whether none of them is muted, or was found to copy another."""
        return not (self._muted or self._copying) or (
            self._muted.isdisjoint(sources := list(sources)) and self._copying.isdisjoint(sources)
        )

    def is_muted(self, source: str) -> bool:
        return source in self._muted

    def version(self, source: str) -> str | None:
        return self._record(source).get("version")

    def reliability(self, source: str, attribute: str | None = None) -> float:
        """The chance that the source is right: on `attribute`, where the evidence allows."""
        return ratings.reliability(self._record(source), self._profile(source, attribute))

    def track_record(self, source: str) -> tuple[float, float]:
        """How many of its votes could be checked, and how many of those are thought right."""
        record = self._record(source)
        return record["says"], record["right"]

    def sample_reliability(self, source: str, attribute: str, random: Random) -> float:
        """Draws from the posterior. Asking the highest draw first is Thompson sampling."""
        right, votes = ratings.estimate(self._record(source), self._profile(source, attribute))
        return random.betavariate(right, votes - right)

    def voice(self, source: str) -> str:
        """A name shared by sources found to copy each other; otherwise the source's own."""
        record = self._records.get(source_key(source), NEW_SOURCE)
        return str(record["bloc"]) if "copies" in record else source

    def copies(self, source: str) -> list[str]:
        """The sources that this one shares too many mistakes with: at most 16."""
        return list(self._record(source).get("copies", ()))

    def _record(self, source: str) -> Record:
        return self._records.get(source_key(source), NEW_SOURCE)

    def _profile(self, source: str, attribute: str | None) -> Record | None:
        return None if attribute is None else self._records.get(profile_key(source, attribute))

    def _attribute_record(self, attribute: str) -> Record:
        return self._records.get(attribute_key(attribute), EMPTY)

    def _sources(self) -> Iterable[tuple[str, Record]]:
        for key, record in self._records.items():
            if key.startswith(SOURCE_PREFIX):
                yield key.removeprefix(SOURCE_PREFIX), record

    def _index_sources(self) -> None:
        self._muted = {source for source, record in self._sources() if "muted" in record}
        self._copying = {source for source, record in self._sources() if "copies" in record}
        self._since = {s: record["since"] for s, record in self._sources() if "since" in record}
        self._note_voices()

    def _note_voices(self) -> None:
        voices = {s: self.voice(s) for s in self._copying} | dict.fromkeys(self._muted)
        if voices != self._voices:
            self._voices = voices
            self.voices_revision += 1

    def _profile_keys(self, source: str) -> list[str]:
        prefix = profile_key(source, "")
        return [key for key in self._records if key.startswith(prefix)]

    def _rating(self, source: str, attribute: str) -> Rating:
        cached = self._cache.get(source)
        if cached and (rating := cached.get(attribute)):
            return rating
        record = self._records.get(source_key(source), NEW_SOURCE)
        if record is NEW_SOURCE and source:
            # New sources are all equal. They share one cache entry, so that they evict no others.
            return self._rating("", attribute)
        profile = self._records.get(profile_key(source, attribute))
        learned = self._attribute_record(attribute)
        if cached is None or len(cached) >= _MAX_CACHED_ATTRIBUTES:
            if len(self._cache) >= _MAX_CACHED_SOURCES:
                self._cache.clear()
            cached = self._cache[source] = {}
        rating = cached[attribute] = ratings.rate(source, record, profile, learned)
        return rating

    def _put(self, source: str, key: str, record: Record) -> None:
        self._records[key] = record
        self._changed.add(key)
        self._cache.pop(source, None)

    def _outdate_scores(self) -> None:
        self.refits += 1
        self._records[BOARD_KEY] = {"refits": self.refits}
        self._changed.add(BOARD_KEY)
        self._cache.clear()

    def _start_period(self, source: str, seq: int) -> None:
        old, self._since[source] = self._record(source), seq
        kept = {name: old[name] for name in _SET_BY_USERS if name in old}
        record = NEW_SOURCE | kept | {"since": seq, "earlier": _as_earlier(old)}
        self._put(source, source_key(source), record)
        for key in self._profile_keys(source):
            earlier = _as_earlier(self._records[key])
            self._put(source, key, {"says": 0.0, "right": 0.0, "earlier": earlier})
        self._note_voices()


def _as_earlier(record: Record) -> Record:
    """One record of both periods."""
    before = record.get("earlier", EMPTY)
    merged = (
        before | record | {n: record[n] + before.get(n, 0.0) for n in NEW_SOURCE if n in record}
    )
    return {
        n: value for n, value in merged.items() if n not in ("earlier", "since", *_SET_BY_USERS)
    }


def _share_right(record: Record) -> float:
    return round(float(record["right"] / record["says"]), 3) if record["says"] else 0.0
