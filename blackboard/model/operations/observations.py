"""Operations on observations."""

from pydantic import Field, StrictBool

from blackboard.model.fields import At, Duration, Items, Name, Share, Subject, Text, Time, Value
from blackboard.model.observations import Observation
from blackboard.model.operations.base import Input, Listing, Write, operation
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission


class Statement(Input):
    """What a source says."""

    subject: Subject
    attribute: Name
    value: Value
    confidence: Share | None = None
    note: Text | None = None
    """The reasoning. It is kept and shown, and plays no part in matching values."""
    evidence: Items[Value] = Field(default_factory=list)
    origin: Subject | None = None
    """Where the knowledge came from. Observations with one origin share a voice."""
    cites: Items[Name] = Field(default_factory=list)
    """Ids of the observations or memories that this repeats."""
    refutes: StrictBool = False
    """The source has ruled this value out."""
    observed_at: Time | None = None
    ttl: Duration | None = None


class NewObservation(Statement):
    namespace: Name | None = None
    """By default, the caller's own."""
    idempotency_key: Name | None = None
    """For 10 minutes, the same key gives the first answer and changes nothing."""


@operation("observe", Permission.WRITE, batched=True)
class Observe(Write[Observation], NewObservation):
    """Records what the caller has observed."""


@operation("observe_many", Permission.WRITE)
class ObserveMany(Write[list[Observation]]):
    """Records observations in order. All are checked before any is written."""

    observations: Items[NewObservation]

    def writes(self) -> int:
        return len(self.observations)


class ImportRow(Statement):
    source: Name
    group: Name | None = None
    """Sources of one group share a voice."""
    mark: Name
    """Identifies the row for good: a row whose mark the board has is not added again."""
    renewable: StrictBool = False
    """In another file than before, add the row again if it is no longer its source's say."""


class Imported(Frozen):
    added: int
    skipped: int
    """Rows that the board already had."""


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
    """Observations, oldest first."""

    namespace: Name | None = None
    subject: Subject | None = None
    """A pattern."""
    attribute: Name | None = None
    """A pattern."""
    source: Name | None = None
    at: At | None = None
    ended: StrictBool = False
    """Also list those that were retracted or have expired."""
