"""One module for each command, or family of commands. See `blackboard.cli` to add one."""
