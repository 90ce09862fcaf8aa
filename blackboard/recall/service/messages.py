"""The messages between a gateway and its indexing process, one line of JSON each."""

from typing import Any, Literal

from pydantic import BaseModel

from blackboard.model.memories import Mode
from blackboard.model.rights import SHARED, Rights
from blackboard.model.settings import RecallSettings, RedisSettings

MAX_LINE_BYTES = 1 << 26
MAX_QUERY_CHARS = 4000
"""The rest of a query is ignored."""


class IndexerOptions(BaseModel):
    """The first line. The address may hold a password, so it is not on the command line."""

    redis_url: str
    redis_settings: RedisSettings
    settings: RecallSettings
    json_logs: bool


class IndexRequest(BaseModel):
    number: int = 0
    """Matches a reply to its request. 0 asks for no reply."""
    work: Literal["follow", "search", "vote", "status", "links", "context"]
    board: str
    rights: Rights
    query: str = ""
    k: int = 0
    mode: Mode = "auto"
    kind: str | None = None
    namespace: str | None = None
    at: int | None = None
    tz: str | None = None
    helpful: bool = False
    unconfirmed: bool = False
    """Also search the topics that are neither promoted nor contested."""
    after: int = 0
    """For `context`: only memories after this seq."""

    @property
    def wants_findings(self) -> bool:
        if self.work == "context":
            return self.unconfirmed
        return self.work == "search" and self.namespace in (None, SHARED)


class IndexReply(BaseModel):
    number: int
    result: Any = None
    error: tuple[str, str] | None = None
    """A code and a message."""
