"""A listing's patterns for the subject and the attribute, under a board's spellings and aliases."""

from dataclasses import dataclass
from typing import Protocol, Self

from blackboard.model.names import NameKind
from blackboard.model.patterns import literal
from blackboard.model.values import attribute_id, subject_id
from namespaces.board_store import BoardStore
from namespaces.stores import names
from namespaces.stores.names import Names


class _OnTopic(Protocol):
    @property
    def subject(self) -> str: ...

    @property
    def attribute(self) -> str: ...


@dataclass(frozen=True, slots=True)
class TopicFilter:
    subject: str | None
    attribute: str | None
    known: Names

    @classmethod
    async def load(cls, board: BoardStore, subject: str | None, attribute: str | None) -> Self:
        subjects, attributes = [subject and literal(subject)], [attribute and literal(attribute)]
        return cls(subject, attribute, await names.lookup(board, subjects, attributes))

    def spellings(self, kind: NameKind) -> list[str]:
        """Of a pattern without a star: the stored name, and any that a private record may have."""
        pattern = self.subject if kind == "subject" else self.attribute
        name = pattern and literal(pattern)
        return list(dict.fromkeys((self.known.stored(kind, name), name))) if name else []

    @property
    def id_suffix(self) -> str:
        """What the ids of the wanted topics end with."""
        return attribute_id(found[0]) if (found := self.spellings("attribute")) else ""

    @property
    def id_prefix(self) -> str:
        return subject_id(found[0]) + self.id_suffix if (found := self.spellings("subject")) else ""

    def passes(self, about: _OnTopic) -> bool:
        aliases = self.known.aliases
        return aliases.matches("subject", self.subject, about.subject) and aliases.matches(
            "attribute", self.attribute, about.attribute
        )
