"""The gateway's HTTP endpoints. `daemon.py` lists their paths."""
