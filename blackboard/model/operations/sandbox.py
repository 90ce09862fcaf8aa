"""The operation that only a sandbox's server allows."""

from datetime import datetime

from blackboard.model.fields import Seconds
from blackboard.model.operations.base import Write, operation
from blackboard.model.rights import Permission


@operation("advance_clock", Permission.ADMINISTER)
class AdvanceClock(Write[datetime]):
    """For tests: moves the board's clock forward and returns its time. Needs `sandbox.clock`."""

    seconds: Seconds
