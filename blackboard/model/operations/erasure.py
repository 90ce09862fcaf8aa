"""The operation that erases stored data."""

from typing import Self

from pydantic import StrictBool, model_validator

from blackboard.model.fields import Name, Subject, field_error
from blackboard.model.memories import Forgotten
from blackboard.model.operations.base import Write, operation
from blackboard.model.rights import Permission


@operation("forget", Permission.WRITE)
class Forget(Write[Forgotten]):
    """Erases what matches all the filters from every store, with its history."""

    id: Name | None = None
    key: Subject | None = None
    subject: Subject | None = None
    """Matches wherever it occurs as a whole word or value, in any case."""
    source: Name | None = None
    namespace: Name | None = None
    mentions: StrictBool | None = None
    """Whether to erase what only mentions the subject. By default yes, unless it is very short."""
    if_current: StrictBool = False
    """Fails if the memory that `id` names was replaced, since its other versions would stay."""
    dry_run: StrictBool = False
    """If true, change nothing, and return what would be erased."""
    wait: StrictBool = True
    """If false, return once the records are erased. Redis's files are rewritten seconds later."""

    @model_validator(mode="after")
    def _require_filter(self) -> Self:
        if not (self.id or self.key or self.subject or self.source or self.namespace):
            raise field_error("must say what to forget: an id, key, subject, source or namespace")
        return self
