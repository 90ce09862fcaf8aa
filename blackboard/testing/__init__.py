"""Test your own agents against a real server, with a clock that you move and crashes you place."""

from blackboard.testing.box import Sandbox, TasksStopped, sandbox
from blackboard.testing.crashes import Crashed

__all__ = ["Crashed", "Sandbox", "TasksStopped", "sandbox"]
