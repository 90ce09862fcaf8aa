"""Aliases: names that an operator has joined."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from blackboard.model.names import NameKind
from blackboard.model.patterns import matches_attribute, matches_subject
from blackboard.model.record import Frozen

MAX_ALIASES = 10_000
MAX_ALIASES_OF_NAME = 100


class NameAlias(Frozen):
    """A subject or an attribute that stands for another."""

    subject: str | None = None
    attribute: str | None = None
    """Exactly one of `subject` and `attribute` is set."""
    into: str
    by: str
    time: datetime

    @property
    def kind(self) -> NameKind:
        return "attribute" if self.subject is None else "subject"

    @property
    def name(self) -> str:
        return self.subject or self.attribute or ""


class Aliases:
    """A board's aliases at one revision. Names are in their stored spellings."""

    def __init__(self, aliases: Iterable[NameAlias] = (), revision: int = 0) -> None:
        self.revision = revision
        self._by_name = {(each.kind, each.name): each for each in aliases}
        self._others: dict[tuple[NameKind, str], list[str]] = {}
        for kind, name in self._by_name:
            self._others.setdefault((kind, self.target(kind, name)), []).append(name)

    def __iter__(self) -> Iterator[NameAlias]:
        return (self._by_name[key] for key in sorted(self._by_name))

    def __len__(self) -> int:
        return len(self._by_name)

    def get(self, kind: NameKind, name: str) -> NameAlias | None:
        return self._by_name.get((kind, name))

    def path(self, kind: NameKind, name: str) -> list[str]:
        """The name, the name that it is an alias of, and so on."""
        names = [name]
        while alias := self._by_name.get((kind, names[-1])):
            names.append(alias.into)
        return names

    def target(self, kind: NameKind, name: str) -> str:
        """The name under which the board keeps what is said about this one."""
        return self.path(kind, name)[-1]

    def of_topic(self, subject: str, attribute: str) -> tuple[str, str]:
        return self.target("subject", subject), self.target("attribute", attribute)

    def joined(self, kind: NameKind, name: str) -> list[str]:
        """The name's target, and then all the aliases of that."""
        target = self.target(kind, name)
        return [target, *self._others.get((kind, target), ())]

    def matches(self, kind: NameKind, pattern: str | None, name: str | None) -> bool:
        """Whether a pattern matches the name, or one that is joined with it."""
        test = matches_subject if kind == "subject" else matches_attribute
        if pattern is None or name is None or not self._by_name:
            return test(pattern, name)
        return any(test(pattern, each) for each in self.joined(kind, name))


NO_ALIASES = Aliases()
