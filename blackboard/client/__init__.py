"""The client: the connection, boards, agents, runs, and the bridge to the sync API."""
