"""Operations with which people and other agents change a run. They need no lease."""

from pydantic import Field, StrictBool, StrictInt

from blackboard.model.fields import Name, Subject, Text, Value
from blackboard.model.operations.base import Write, operation
from blackboard.model.rights import Permission
from blackboard.model.runs import Action, Approval, RunSummary, Suppression


@operation("decide", Permission.OPERATE)
class Decide(Write[Approval]):
    """Answers a pending approval. Whoever asked for it may not, unless an admin."""

    run: Name
    name: Name
    approved: StrictBool
    reason: Text | None = None
    value: Value = None
    digest: Name | None = None
    """The approval's `digest` as the person saw it. If the details have changed, it is refused."""


@operation("resolve_action", Permission.OPERATE)
class ResolveAction(Write[Action]):
    """Says how an unknown action ended, or amends a success that later failed."""

    run: Name
    name: Name
    succeeded: StrictBool
    result: Value = None
    reason: Text | None = None


@operation("signal", Permission.WRITE)
class SendSignal(Write[None]):
    """Gives a run a value. It is kept until the run waits for it, even if it has not started."""

    run: Name
    name: Name
    value: Value = None


@operation("pause", Permission.OPERATE)
class PauseRun(Write[RunSummary]):
    """Holds a run before its next step, action or record."""

    run: Name


@operation("resume", Permission.OPERATE)
class ResumeRun(Write[RunSummary]):
    """Lets a paused run go on."""

    run: Name


@operation("cancel", Permission.OPERATE)
class CancelRun(Write[RunSummary]):
    """Ends a run for good. Its holder's next call raises `RunCancelled`."""

    run: Name
    reason: Text | None = None


@operation("fork", Permission.OPERATE)
class ForkRun(Write[RunSummary]):
    """Makes a new run from a checkpoint. It has the work done before it, and the whole ledger."""

    run: Name
    version: StrictInt = Field(ge=1, le=2**40)
    new_id: Name


@operation("delete_run", Permission.OPERATE)
class DeleteRun(Write[None]):
    """Erases a finished or cancelled run. Suppressions and `once_per` marks stay."""

    run: Name


@operation("suppress", Permission.WRITE, batched=True)
class Suppress(Write[Suppression]):
    """Refuses every later action to this address, or to anyone at this domain."""

    address: Subject
    reason: Text | None = None


@operation("unsuppress", Permission.OPERATE)
class Unsuppress(Write[None]):
    """Takes an address off the suppression list."""

    address: Subject
