"""What the index finds in an entry's text. That takes most of indexing's time, so it is stored."""

import inspect
import unicodedata
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import NamedTuple, Self

from pydantic_core import from_json, to_json

from blackboard.model import values
from blackboard.recall import dates, entities, graph, tokenizer
from blackboard.recall.entry import IndexEntry

_TAG_BYTES = 12


class Analysis(NamedTuple):
    terms: list[str]
    roles: dict[str, int]
    """The `EntityRole` of each entity."""

    @classmethod
    def of(cls, entry: IndexEntry) -> Self:
        text = tokenizer.tokens(entry.text)
        fields = [entry.title or "", *entry.entities, *(p for r in entry.relations for p in r)]
        terms = [term for token in text for term in token.terms]
        return cls(terms + tokenizer.terms("\n".join(fields)), graph.roles_of(entry, text))

    def encode(self, entry: IndexEntry) -> bytes:
        return _tag(entry) + "\n".join([to_json(self.roles).decode(), *self.terms]).encode()

    @classmethod
    def decode(cls, entry: IndexEntry, stored: bytes | None) -> Self | None:
        """None unless this very code made it, from this very entry."""
        if stored is None or not stored.startswith(_tag(entry)):
            return None
        roles, *terms = stored[_TAG_BYTES:].decode().split("\n")
        return cls(terms, from_json(roles))


def _tag(entry: IndexEntry) -> bytes:
    read = entry.text, entry.title, entry.entities, entry.relations, entry.thread
    return values.digest(_code_digest() + to_json(read), _TAG_BYTES).encode()


@cache
def _code_digest() -> bytes:
    """Of all that an analysis depends on. Removing an entry analyses it again, and must agree."""
    modules = values, dates, entities, graph, tokenizer
    files = __file__, *map(inspect.getfile, modules)
    parts = [unicodedata.unidata_version, *(Path(file).read_text("utf-8") for file in files)]
    for package in ("snowballstemmer", "pystemmer"):
        with suppress(PackageNotFoundError):
            parts.append(version(package))
    return values.digest(to_json(parts), _TAG_BYTES).encode()
