"""The operation that erases stored data."""

from typing import Self

from pydantic import StrictBool, model_validator

from blackboard.model.fields import Name, Subject, field_error
from blackboard.model.memories import Forgotten
from blackboard.model.operations.base import Write, operation
from blackboard.model.rights import Permission


@operation("forget", Permission.WRITE)
class Forget(Write[Forgotten]):
    """Erases the memories and observations that match all the filters, with their history."""

    id: Name | None = None
    key: Subject | None = None
    subject: Subject | None = None
    """Matches observations of it, and memories that have it as title, entity or in a relation."""
    source: Name | None = None
    namespace: Name | None = None
    wait: StrictBool = True
    """If false, return once the records are erased. Redis's files are rewritten seconds later."""

    @model_validator(mode="after")
    def _require_filter(self) -> Self:
        if not (self.id or self.key or self.subject or self.source or self.namespace):
            raise field_error("must say what to forget: an id, key, subject, source or namespace")
        return self
