"""The stamp that goes with every caller's write. `lua/lib/write.lua` reads it."""

from typing import NotRequired, TypedDict

from pydantic_core import to_json

from blackboard.model.values import digest


class WriteHeader(TypedDict):
    source: str
    room: int
    """The limit on the board's bytes."""
    key: NotRequired[str]
    body: NotRequired[str]
    task: NotRequired[str]
    """The number of the task in which the write is made."""
    lease: NotRequired[str]


def resend_key(source: str, key: str) -> str:
    """Keys are each source's own, and are stored as hashes, since a user's may hold content."""
    return digest(f"{source}/{key}".encode(), 20)


def body_digest(body: bytes) -> str:
    return digest(body, 8)


def encoded(write_header: WriteHeader) -> bytes:
    """The stamp as a script's first argument."""
    return to_json(write_header)
