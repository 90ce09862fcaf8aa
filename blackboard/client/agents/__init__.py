"""Agents: functions that the board wakes."""
