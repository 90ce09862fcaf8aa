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
"""It precedes the id of a finding or a topic: see `topics/cited.py`. The index uses the topic's."""


class Relation(Frozen):
    """A link from one entity to another, such as ("checkout", "uses", "pool")."""

    subject: str
    predicate: str
    object: str


class Memory(Frozen):
    """One version of a memory. Replacing it by key creates another, with a new id."""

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
    given: list[str] = Field(default_factory=list)
    """The ids of its premises. It is recalled only while they are all promoted."""
    suspended: bool = False
    """One of its premises is not promoted. It is always false in an event."""
    replaced_by: str | None = None
    """The id of the next version, or of the memory that `improve` merged this one into."""


class Hop(Frozen):
    """One step in a hit's path: a memory that mentions `entity`, which links it to the next."""

    id: str
    key: str | None = None
    title: str | None = None
    entity: str
    relation: str | None = None
    """The predicate, if the link is an explicit relation."""


class Rival(Frozen):
    """One of the competing values of a contested topic."""

    value: Any
    confidence: float
    status: str
    voices: int


class Hit(Frozen):
    """A memory or a promoted finding that matches a query."""

    id: str
    key: str | None = None
    text: str
    title: str | None = None
    score: float
    """Higher is better. Scores are comparable only within one result."""
    kind: Kind = "semantic"
    namespace: str
    source: str
    """Who wrote it; for a finding, `controller`."""
    evidence: list[Any] = Field(default_factory=list)
    thread: str | None = None
    observed_at: datetime
    path: list[Hop] = Field(default_factory=list)
    """The memories that led to it, starting from the query's match. Empty for a direct hit."""
    subject: str | None = None
    attribute: str | None = None
    value: Any = None
    confidence: float | None = None
    """Set only for a finding, as are `subject`, `attribute` and `value`."""
    values: list[Any] = Field(default_factory=list)
    """For a finding, all the values that its text gives: several for a set."""
    contested: bool = False
    unconfirmed: bool = False
    """It is a lead: neither promoted nor contested."""
    rivals: list[Rival] = Field(default_factory=list)
    """For a contested finding, the other values, most confident first."""


class Improved(Frozen):
    """The result of `improve`."""

    folded: int
    """How many duplicates were merged into another memory."""
    linked: int
    """How many entities two or more memories share."""
    votes: int
    """How many feedback votes affect recall."""


class Forgotten(Frozen):
    """The result of `forget`: how many records were erased or had the subject taken out."""

    memories: int = 0
    """Each version counts as one."""
    observations: int = 0
    blobs: int = 0
    """Records that frameworks keep in a namespace, such as LangGraph's checkpoints."""
    rulings: int = 0
    """Rulings, merges and questions."""
    runs: int = 0
    claims: int = 0
    suppressions: int = 0
    tracebacks: int = 0
    kept: int = 0
    """Records that only mention a short subject, such as `42`. `mentions=True` erases them too."""
    preview: list[str] = Field(default_factory=list)
    """In a dry run: the first 100 records that would be affected."""
    rewritten: bool = False
    """Redis's files were rewritten, so the data is off the disk too."""


class MemoryStatus(Frozen):
    """The state of a board's search index."""

    memories: int
    """How many memories are current, in the namespaces that the caller may read."""
    model: str | None
    """The embedding model in use. Without one, recall uses only text and graph search."""
    unembedded: int
    """How many memories have no vector yet."""
    note: str
    """A sentence that says that the model works, or why there is none and how to get one."""


def memory_id(seq: int) -> str:
    return f"{_PREFIX}{seq}"


def memory_seq(id: str) -> int | None:
    """Returns the `seq` in a memory's id, or None for any other text."""
    match = re.fullmatch(rf"{_PREFIX}([0-9]{{1,14}})", id)
    return int(match[1]) if match else None
