"""The scenarios of `blackboard demo`. Their agents are in `agents/`."""
