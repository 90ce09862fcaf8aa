"""The index's inputs and results."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, tzinfo

from blackboard.model.memories import Mode
from blackboard.recall.columns import Floats


@dataclass(frozen=True, slots=True)
class IndexEntry:
    """A memory's version or a finding. Exports store these fields. Times are Unix seconds."""

    id: str
    text: str
    title: str | None = None
    kind: str = "semantic"
    namespace: str = ""
    entities: tuple[str, ...] = ()
    relations: tuple[tuple[str, str, str], ...] = ()
    """Each is a subject, a predicate and an object."""
    thread: str | None = None
    observed_at: float | None = None
    seq: int = 0
    time: float = 0
    expires_at: float | None = None
    utc_offset: int = 0
    """The seconds east of UTC that `observed_at` was given in. 0 says nothing about the place."""

    @property
    def passage(self) -> str:
        """The text that its vector is made from."""
        return f"{self.title}\n{self.text}" if self.title else self.text


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    vector: Floats | None = None
    model: str = ""
    """The fingerprint of the model that made the vector."""
    k: int = 10
    mode: Mode = "auto"
    kind: str | None = None
    """Narrows the hits. A path may still lead through other kinds."""
    may_read: Callable[[str], bool] | None = None
    """The namespaces to search. The others affect no hit, path or statistic."""
    at_seq: int | None = None
    now: float = 0
    """Entries that have expired by this time are excluded, even from a query about the past."""
    zone: tzinfo = UTC
    """Where the caller is, which decides when a day begins."""


@dataclass(frozen=True, slots=True)
class HopLink:
    """One hop: the entry `id` mentions `entity`, which leads to the next entry."""

    id: str
    entity: str
    relation: str | None = None


@dataclass(frozen=True, slots=True)
class SearchMatch:
    id: str
    score: float
    path: tuple[HopLink, ...] = ()


@dataclass(frozen=True, slots=True)
class IndexStats:
    entries: int
    unembedded: int
    votes: int
