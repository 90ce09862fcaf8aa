"""Test your agents against a real server, with a controllable clock and injected crashes."""

from blackboard.testing._sandbox import Sandbox, TasksStopped, sandbox
from blackboard.testing.crashes import Crashed

__all__ = ["Crashed", "Sandbox", "TasksStopped", "sandbox"]
