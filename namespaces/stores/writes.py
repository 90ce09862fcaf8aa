"""The header that goes with every caller's write. `lua/lib/write.lua` reads it."""

from typing import NotRequired, TypedDict

from pydantic_core import to_json

from blackboard.model.values import digest


class WriteHeader(TypedDict):
    source: str
    max_bytes: int
    """The limit on the board's bytes."""
    key: NotRequired[str]
    """The idempotency key, from `idempotency_key`."""
    body: NotRequired[str]
    """A digest of the request, to detect a key that is reused for another request."""
    task: NotRequired[str]
    """The number of the task in which the write is made."""
    lease: NotRequired[str]
    premises_exist: NotRequired[bool]
    """For observations: the gateway has found all their premises."""
    atomic: NotRequired[bool]
    """For observations, on separate topics: add all of them or none."""
    part: NotRequired[str]
    """For observations: their source, if it is one of the caller's parts."""
    imported: NotRequired[bool]
    """For observations: they are other sources', so what the caller was shown does not matter."""
    refused: NotRequired[bool]
    """For observations: they failed a check, so only the reply to an earlier try is wanted."""


def idempotency_key(source: str, key: str) -> str:
    """Scopes an idempotency key to its source, and hashes it, since it may hold user content."""
    return digest(f"{source}/{key}".encode(), 20)


def body_digest(body: bytes) -> str:
    return digest(body, 8)


def encoded(header: WriteHeader) -> bytes:
    """The header as a script's first argument."""
    return to_json(header)
