"""The gateway and the daemon."""
