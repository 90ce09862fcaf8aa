"""Executing a run: its lease, steps, actions, checkpoints and records."""
