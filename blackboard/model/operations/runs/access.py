"""Operations on who may enter and read a run."""

from pydantic import StrictBool

from blackboard.model.fields import Name
from blackboard.model.operations.base import Request, Write, operation
from blackboard.model.rights import Permission, RunAccess, SourceName


@operation("run_access", Permission.READ)
class ReadRunAccess(Request[RunAccess]):
    """Returns a run's owner, its other agents and its private namespaces."""

    run: Name


@operation("grant_run", Permission.WRITE)
class GrantRun(Write[None]):
    """Lets an agent enter and read a run. The caller must be able to enter it."""

    run: Name
    agent: SourceName
    revoke: StrictBool = False
    """Take back what a grant or a handoff gave."""
