"""Operations on long-term memory."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, model_validator

from blackboard.model.credentials import reject_credentials
from blackboard.model.fields import (
    MAX_SEQ,
    At,
    Duration,
    Items,
    LocalTime,
    Name,
    Subject,
    Text,
    Value,
    field_error,
)
from blackboard.model.memories import Improved, Kind, Memory, Relation
from blackboard.model.operations.base import AsPart, Input, Listing, Request, Write, operation
from blackboard.model.premises import Given
from blackboard.model.rights import Permission

_TEXT_FIELDS = ("text", "title", "key", "entities", "evidence", "thread", "namespace")


def _not_blank(text: str) -> str:
    if not text or text.isspace():
        raise field_error("must not be empty")
    return text


def _parse_relation(relation: Any) -> Any:
    if isinstance(relation, Relation):
        return relation.model_dump()
    if isinstance(relation, list | tuple) and len(relation) == 3:
        return dict(zip(NewRelation.model_fields, relation, strict=True))
    if not isinstance(relation, Mapping | NewRelation):
        raise field_error("must be three texts: (subject, predicate, object)")
    return relation


NonBlankText = Annotated[Text, AfterValidator(_not_blank)]


class NewRelation(Input):
    """A link from one entity to another. It may also be given as a list of three strings."""

    subject: Subject
    predicate: Name
    object: Subject


class NewMemory(Input):
    """A memory to store."""

    text: NonBlankText
    title: Subject | None = None
    """What it is about. A query or another memory that mentions the title links to it."""
    kind: Kind = "semantic"
    namespace: Name | None = None
    """By default, the caller's own."""
    key: Subject | None = None
    """Writing the same key in this namespace replaces the memory. History keeps the old one."""
    if_version: int | None = Field(default=None, strict=True, ge=0, le=MAX_SEQ)
    """Write only if the key is at this version; 0 for a key that is not in use."""
    entities: Items[Subject] = Field(default_factory=list)
    relations: Items[Annotated[NewRelation, BeforeValidator(_parse_relation)]] = Field(
        default_factory=list
    )
    evidence: Items[Value] = Field(default_factory=list)
    thread: Name | None = None
    """The conversation that it belongs to."""
    observed_at: LocalTime | None = None
    """Its offset from UTC decides on which day a recall finds it."""
    ttl: Duration | None = None
    given: Given = Field(default_factory=list)
    """Its premises: ids of findings. It is recalled only while they are all promoted."""

    @model_validator(mode="after")
    def _require_key_with_version(self) -> Self:
        if self.if_version is not None and self.key is None:
            raise field_error("has if_version but no key; only a key has versions")
        return self

    def reject_credentials(self, source: str, prefix: str = "") -> None:
        """Raises `InvalidInput` if it would put a credential where every agent can read it."""
        relations = [f"{each.subject} {each.predicate}: {each.object}" for each in self.relations]
        fields = {name: getattr(self, name) for name in _TEXT_FIELDS} | {"relations": relations}
        reject_credentials(fields, self.namespace or source, source, prefix)


@operation("remember", Permission.WRITE, batched=True)
class Remember(Write[Memory], AsPart, NewMemory):
    """Stores a memory."""


@operation("remember_many", Permission.WRITE)
class RememberMany(Write[list[Memory]], AsPart):
    """Stores memories in order, atomically."""

    memories: Items[NewMemory]

    def writes(self) -> int:
        return len(self.memories)


@operation("memory", Permission.READ)
class ReadMemory(Request[Memory | None]):
    """Returns the memory with this key, or null."""

    key: Subject
    namespace: Name | None = None
    """By default, the caller's own."""
    at: At | None = None


@operation("memories", Permission.READ)
class ListMemories(Listing[Memory]):
    """Lists current memories, oldest first."""

    namespace: Name | None = None
    kind: Kind | None = None
    key: Subject | None = None
    source: Name | None = None
    thread: Name | None = None
    at: At | None = None
    history: StrictBool = False
    """Also list those that were replaced or merged."""


@operation("improve", Permission.WRITE)
class Improve(Write[Improved]):
    """Merges duplicates in the namespaces that the caller may change, and updates the index."""
