"""What a gateway and its indexing process say to each other, a line of JSON at a time."""

import os
from typing import Any, Literal

from pydantic import BaseModel, Field

from blackboard.model.memories import Mode
from blackboard.model.rights import SHARED, Rights
from blackboard.model.settings import Section
from namespaces.redis.replicas import RedisSettings

MAX_LINE_BYTES = 1 << 26
MAX_QUERY_CHARS = 4000
"""Characters. The rest of a query plays no part."""


class RecallSettings(Section, table="recall"):
    model: str = Field(default_factory=lambda: os.environ.get("BLACKBOARD_EMBEDDINGS") or "auto")
    """`auto`, `none`, a name on Hugging Face, a folder, or a model of the endpoint."""
    url: str | None = Field(default_factory=lambda: os.environ.get("BLACKBOARD_EMBEDDINGS_URL"))
    """An OpenAI-compatible endpoint. Its key is read from `BLACKBOARD_EMBEDDINGS_KEY`."""
    wait: float = Field(default=5, ge=0, le=3600)
    """Seconds that a recall waits for the vectors of the caller's own memories."""


class IndexerOptions(BaseModel):
    """The first line. The address may hold a password, so it is not on the command line."""

    redis: str
    link: RedisSettings
    settings: RecallSettings
    json_logs: bool


class IndexRequest(BaseModel):
    number: int = 0
    """0 wants no answer."""
    work: Literal["follow", "search", "vote", "status", "links"]
    board: str
    rights: Rights
    query: str = ""
    k: int = 0
    mode: Mode = "auto"
    kind: str | None = None
    namespace: str | None = None
    at: int | None = None
    helpful: bool = False

    @property
    def wants_findings(self) -> bool:
        return self.work == "search" and self.namespace in (None, SHARED)


class IndexReply(BaseModel):
    number: int
    result: Any = None
    error: tuple[str, str] | None = None
    """A code and a message."""
