"""Handlers of runs: executing, reading and controlling them."""
