"""Operations on observations."""

from typing import Any

from pydantic import Field, StrictBool, ValidationInfo, field_validator

from blackboard.model.credentials import may_hold_credential, reject_credentials
from blackboard.model.fields import (
    At,
    Duration,
    Items,
    Name,
    Share,
    Subject,
    Text,
    Time,
    Value,
    field_error,
    over_limit,
)
from blackboard.model.observations import Kind, Observation
from blackboard.model.operations.base import AsPart, Input, Listing, Write, operation
from blackboard.model.premises import Given
from blackboard.model.record import Frozen
from blackboard.model.rights import IMPORT, Permission
from blackboard.model.topics.items import MAX_ITEMS


class Statement(Input):
    """The content of an observation."""

    subject: Subject
    attribute: Name
    value: Value
    confidence: Share | None = None
    """From 0 to 1."""
    note: Text | None = None
    """The reasoning. It is stored and shown, but not used to match values."""
    evidence: Items[Value] = Field(default_factory=list)
    origin: Subject | None = None
    """Where the knowledge came from. Observations with one origin share a voice."""
    cites: Items[Name] = Field(default_factory=list)
    """Ids of the observations or memories that this repeats."""
    refutes: StrictBool = False
    """The source has ruled this value out."""
    observed_at: Time | None = None
    ttl: Duration | None = None
    """It expires after this long."""
    question: Text | None = None
    """The topic's question, in words. The first one that a topic is given stands."""
    kind: Kind = "value"
    """`abstention`: the source looked and has no answer, and `value` is null.
    `set`: `value` is the source's whole list of items."""

    # It runs only when `kind` is given, so plain values do not pay for it.
    @field_validator("kind")
    @classmethod
    def _check_kind(cls, kind: Kind, info: ValidationInfo) -> Kind:
        if kind == "value" or "value" not in info.data:
            return kind
        value = info.data["value"]
        if info.data.get("refutes"):
            raise field_error(f'"{kind}" cannot go with refutes; rule out one value at a time')
        if kind == "abstention" and value is not None:
            raise field_error('"abstention" takes null as its value; give the reason as a note')
        if kind == "set" and not isinstance(value, list):
            raise field_error('"set" takes a list of items as its value')
        if kind == "set" and info.context and len(value) > info.context.list_items:
            raise over_limit("list_items", f'"set" has {len(value):,} items')
        if kind == "set" and len(value) > MAX_ITEMS:
            raise field_error(
                f'"set" has {len(value):,} items, and no server takes over {MAX_ITEMS:,}'
            )
        return kind

    def _may_hold_credential(self, *names: str | None) -> bool:
        """Most writes end here, after one search of all their texts together."""
        text = f"{self.subject} {self.attribute} {self.value}"
        for part in (self.note, self.question, self.evidence, self.origin, self.cites, *names):
            if part:
                text += f" {part}"
        return may_hold_credential(text)

    def _content(self) -> dict[str, Any]:
        return {
            "subject": self.subject,
            "attribute": self.attribute,
            # The attribute says what the value is, as in "password".
            "value": {self.attribute: self.value},
            "note": self.note,
            "question": self.question,
            "evidence": self.evidence,
            "origin": self.origin,
            "cites": self.cites,
        }


class NewObservation(Statement):
    """An observation to record."""

    given: Given = Field(default_factory=list)
    """Its premises: ids of findings. It counts only while they are all promoted."""
    namespace: Name | None = None
    """By default, the caller's own."""
    idempotency_key: Name | None = None
    """For 10 minutes, a request with the same key returns the first result and changes nothing."""

    def reject_credentials(self, source: str, prefix: str = "") -> None:
        """Raises `InvalidInput` if it would put a credential where every agent can read it."""
        if self._may_hold_credential(self.namespace):
            fields = self._content() | {"namespace": self.namespace}
            reject_credentials(fields, self.namespace or source, source, prefix)


@operation("observe", Permission.WRITE, batched=True)
class Observe(Write[Observation], AsPart, NewObservation):
    """Records what the caller has observed."""


@operation("observe_many", Permission.WRITE)
class ObserveMany(Write[list[Observation]], AsPart):
    """Records observations in order. All are validated before any is written."""

    observations: Items[NewObservation]

    def writes(self) -> int:
        return len(self.observations)


class ImportRow(Statement):
    """An observation to import on behalf of another source."""

    source: Name
    group: Name | None = None
    """Sources of one group share a voice."""
    mark: Name
    """The row's permanent dedup key. A row is skipped if the board already has its key."""
    renewable: StrictBool = False
    """Add the row again from a different file, unless it is still its source's current one."""

    def reject_credentials(self, prefix: str = "") -> None:
        """Raises `InvalidInput` if it holds a credential: every agent can read imported rows."""
        if self._may_hold_credential(self.source, self.group):
            fields = self._content() | {"source": self.source, "group": self.group}
            reject_credentials(fields, IMPORT, self.source, prefix)


class Imported(Frozen):
    """The result of an import."""

    added: int
    skipped: int
    """How many rows the board already had."""


@operation("import_observations", Permission.ADMINISTER)
class ImportObservations(Write[Imported]):
    """Records other sources' observations, in the namespace `import`."""

    file: Name
    """A digest of all the rows of the file that these come from."""
    rows: Items[ImportRow]

    def writes(self) -> int:
        return len(self.rows)


@operation("retract", Permission.WRITE)
class Retract(Write[Observation]):
    """Withdraws an observation: the caller's own, or any for an operator. History keeps it."""

    id: Name


@operation("observations", Permission.READ)
class ListObservations(Listing[Observation]):
    """Lists observations, oldest first."""

    namespace: Name | None = None
    subject: Subject | None = None
    """A pattern."""
    attribute: Name | None = None
    """A pattern."""
    source: Name | None = None
    at: At | None = None
    ended: StrictBool = False
    """Also list those that were retracted or have expired."""
