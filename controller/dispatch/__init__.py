"""Turns events into tasks for agents. `core` decides; `stage` loads and commits."""
