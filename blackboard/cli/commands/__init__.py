"""The commands, one module for each feature. `blackboard.cli` says how to add one."""
