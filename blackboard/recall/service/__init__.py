"""Keeps each board's index up to date with Redis, in a process of its own.

Indexing and embedding take seconds of CPU, and the gateway and the controller must not wait for
them. The gateway starts `python -m blackboard.recall.service` on first use, and talks to it in
`messages` over its standard input and output. Its state can be rebuilt from Redis.
"""
