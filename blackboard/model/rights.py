"""Who may do what: roles, tokens and namespace rights."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from typing import Annotated, Literal

from pydantic import AfterValidator

from blackboard.model.errors import Forbidden
from blackboard.model.events import Event
from blackboard.model.fields import Name, field_error
from blackboard.model.parts import group_of_parts
from blackboard.model.record import Frozen

SECRET_PREFIX = "bb_"
SHARED = "shared"
IMPORT = "import"
PRIVATE = "private"
OPERATOR = "operator"

Role = Literal["viewer", "agent", "operator", "admin"]


class Permission(Enum):
    """What an operation requires. Each value lists the roles that have the permission."""

    READ = ("viewer", "agent", "operator", "admin")
    INSPECT = ("viewer", "operator", "admin")
    """Reading what is meant for the people who run the agents, and not for the agents."""
    WRITE = ("agent", "operator", "admin")
    OPERATE = ("operator", "admin")
    ADMINISTER = ("admin",)


def _source_name(name: str) -> str:
    # A source owns the namespaces under its name, so "a/b" would own a part of a's.
    if "/" in name:
        raise field_error('must not contain "/", which separates a namespace from its owner')
    if name in (SHARED, IMPORT, PRIVATE):
        raise field_error(f'must not be "{name}", which is a namespace of the board itself')
    if not name.isprintable():
        raise field_error("must not contain control characters")
    return name


SourceName = Annotated[Name, AfterValidator(_source_name)]


class Token(Frozen):
    """A token's name, role and grants. Its secret is never stored."""

    id: str
    name: str
    role: Role
    boards: list[str]
    """The boards that it may use. Empty means all."""
    read: list[str]
    write: list[str]
    group: str | None
    created: datetime
    revoked: bool = False
    independent_parts: bool = False
    """Each source that it writes as through `speaking_as` is a voice of its own."""


class RunAccess(Frozen):
    """Who may enter and read a run."""

    run: str
    owner: str | None
    """Its first agent. While it has none, any agent may enter it."""
    members: list[str]
    """The other agents that may enter it: by a trigger, a handoff or a grant."""
    private: list[str]
    """The private namespaces that it derives from. If there are none, anyone may read it."""


def is_private(namespace: str) -> bool:
    return namespace.startswith(PRIVATE) and _covers(PRIVATE, namespace)


def _covers(root: str, namespace: str) -> bool:
    return namespace == root or namespace.startswith(root + "/")


def _granted(grants: tuple[str, ...], namespace: str) -> bool:
    """Whether a grant covers the namespace: `NS` and all under it, `NS/*` only under it, or `*`."""
    return any(
        grant == "*"
        or (namespace.startswith(grant[:-1]) if grant.endswith("/*") else _covers(grant, namespace))
        for grant in grants
    )


@dataclass(frozen=True, slots=True)
class Rights:
    """What one caller may do."""

    name: str
    role: Role = "agent"
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    group: str | None = None
    independent_parts: bool = False

    def has(self, permission: Permission) -> bool:
        return self.role in permission.value

    def require(self, permission: Permission, operation: str) -> None:
        if not self.has(permission):
            raise Forbidden(
                f'"{self.name}" has the role {self.role}, and may not call {operation}. '
                f"Use a token with the role {' or '.join(permission.value)}."
            )

    def group_as(self, part: str | None) -> str | None:
        """The group of what it observes as itself, or as one of its parts."""
        if part is None or self.group is not None or self.independent_parts:
            return self.group
        return group_of_parts(self.name)

    @property
    def readable(self) -> tuple[str, ...]:
        """The grants that cover the private namespaces that it may read."""
        if self.role == "admin":
            return (PRIVATE,)
        # A viewer's name is only a label: it does not own what an agent of that name wrote.
        own = () if self.role == "viewer" else (f"{PRIVATE}/{self.name}",)
        return own + self.read + self.write

    def may_read(self, namespace: str | None) -> bool:
        return namespace is None or not is_private(namespace) or _granted(self.readable, namespace)

    def may_read_run(self, private: Mapping[str, Collection[str]] | None) -> bool:
        """`private` maps each private namespace of the run to the names that it was shared with."""
        return not private or all(
            self.may_read(namespace) or (self.role != "viewer" and self.name in shared_with)
            for namespace, shared_with in private.items()
        )

    def may_read_event(self, event: Event) -> bool:
        return self.may_read(event.namespace) and self.may_read_run(event.more("private"))

    def require_read(self, namespace: str | None) -> None:
        if not self.may_read(namespace):
            raise Forbidden(
                f'"{self.name}" may not read the private namespace "{namespace}". '
                "Use a token that was created with --read for it."
            )

    def may_write(self, namespace: str) -> bool:
        if namespace == self.name:
            return self.role != "viewer"
        if self.role == "viewer" or _covers(SHARED, namespace):
            return False
        if self.role == "admin":
            return True
        return not _covers(IMPORT, namespace) and (
            _covers(self.name, namespace)
            or _covers(f"{PRIVATE}/{self.name}", namespace)
            or _granted(self.write, namespace)
        )

    def require_write(self, namespace: str) -> None:
        if self.may_write(namespace):
            return
        if _covers(SHARED, namespace):
            fix = (
                "Only the controller does: observe in your own namespace, "
                "and the finding is promoted once it is corroborated."
            )
        else:
            fix = (
                f'Write under "{self.name}" or "{PRIVATE}/{self.name}", '
                "or use a token that was created with --write for it."
            )
        raise Forbidden(f'"{self.name}" may not write to namespace "{namespace}". {fix}')
