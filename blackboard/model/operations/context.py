"""The operation that gives the board as text for a prompt."""

from pydantic import Field, StrictBool

from blackboard.model.fields import Items, Name, Subject
from blackboard.model.operations.base import AsPart, Request, operation
from blackboard.model.operations.memories import NonBlankText
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission


class BoardContext(Frozen):
    """The board as text, with what it has and what it leaves out."""

    text: str
    tokens: int
    """An estimate that errs high."""
    citations: list[str]
    """The ids of the topics and memories in the text."""
    omitted: list[str]
    """The ids of those that were cut short or left out. After 1,000, it ends in "and N more"."""
    left_out: int
    """How many topics and memories in scope are not in the text."""
    cursor: str
    """Pass it as `since`."""


@operation("context", Permission.READ)
class ReadContext(Request[BoardContext], AsPart):
    """Returns conflicts, promoted findings, leads, what is ruled out and memories, as text."""

    budget: int = Field(strict=True, ge=1)
    """The most tokens that the text may take."""
    subject: Subject | None = None
    """A pattern."""
    query: NonBlankText | None = None
    """Only what these words recall, the best matches first."""
    since: Name | None = None
    """The `cursor` of an earlier context: only what has changed since."""
    blind: Items[Name] = Field(default_factory=list)
    """Patterns of the attributes whose values are hidden."""
    peek: StrictBool = False
    """No model will read it, so its values are not recorded as shown."""
