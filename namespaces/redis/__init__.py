"""The Redis client: connections, pipelining, scripts, keys and notifications."""
