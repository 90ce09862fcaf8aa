"""The client: a connection, boards, agents and the sync face."""
