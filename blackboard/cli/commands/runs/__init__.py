"""`blackboard runs`, `approve` and `suppress`."""
