"""Memories: what a team knows across runs."""

import re
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from blackboard.model.record import Frozen

Kind = Literal["semantic", "episodic", "procedural"]
Mode = Literal["auto", "text", "vector", "graph"]

_PREFIX = "mem-"
FINDING_PREFIX = "finding-"
"""With a topic's id, it is the id of a hit that is a finding."""


class Relation(Frozen):
    subject: str
    predicate: str
    object: str


class Memory(Frozen):
    """One version of a memory. Replacing it by key makes another, with a new id."""

    id: str
    seq: int
    time: datetime
    """When it was committed."""
    source: str
    namespace: str
    key: str | None = None
    version: int = 1
    kind: Kind = "semantic"
    title: str | None = None
    text: str
    entities: list[str] = Field(default_factory=list)
    relations: list[Relation] = Field(default_factory=list)
    evidence: list[Any] = Field(default_factory=list)
    thread: str | None = None
    observed_at: datetime
    ttl: float | None = None
    replaced_by: str | None = None
    """The id of the next version, or of the memory that `improve` folded this one into."""


class Hop(Frozen):
    """One link in a hit's path: this memory names `entity`, which leads on."""

    id: str
    key: str | None = None
    title: str | None = None
    entity: str
    relation: str | None = None
    """The predicate, if the link is a relation that was given."""


class Rival(Frozen):
    """One of the values that compete on a contested topic."""

    value: Any
    confidence: float
    status: str
    voices: int


class Hit(Frozen):
    """A memory or a promoted finding that answers a query."""

    id: str
    key: str | None = None
    text: str
    title: str | None = None
    score: float
    """Higher is better. Scores compare only within one answer."""
    kind: Kind = "semantic"
    namespace: str
    source: str
    """Who wrote it; for a finding, `controller`."""
    evidence: list[Any] = Field(default_factory=list)
    thread: str | None = None
    observed_at: datetime
    path: list[Hop] = Field(default_factory=list)
    """The memories that led to it, from the one that matched the query. Empty for a direct hit."""
    subject: str | None = None
    attribute: str | None = None
    value: Any = None
    confidence: float | None = None
    """With `subject`, `attribute` and `value`, set only for a finding."""
    contested: bool = False
    rivals: list[Rival] = Field(default_factory=list)
    """For a contested finding, the other values, most confident first."""


class Improved(Frozen):
    folded: int
    """Duplicates that were folded into one memory."""
    linked: int
    """Entities that two or more memories share."""
    votes: int
    """Votes of feedback that bear on recall."""


class Forgotten(Frozen):
    """Counts of what was erased."""

    memories: int = 0
    """Each version counts."""
    observations: int = 0
    blobs: int = 0
    """Records that frameworks keep in a namespace, such as LangGraph's checkpoints."""
    rewritten: bool = False
    """Redis's files were rewritten, so the bytes are gone too. Only the embedded Redis is."""


class MemoryStatus(Frozen):
    memories: int
    """Current ones, in the namespaces that the caller may read."""
    model: str | None
    """The embedding model in use. Without one, recall goes by text and graph."""
    unembedded: int
    """Memories that still wait for their vectors."""
    note: str
    """A sentence on the model: that it works, or why there is none and how to get one."""


def memory_id(seq: int) -> str:
    return f"{_PREFIX}{seq}"


def memory_seq(id: str) -> int | None:
    """The `seq` in a memory's id, or None for any other text."""
    found = re.fullmatch(rf"{_PREFIX}([0-9]{{1,14}})", id)
    return int(found[1]) if found else None
