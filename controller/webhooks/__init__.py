"""Sends a board's events to its webhooks, apart from the control loop."""
