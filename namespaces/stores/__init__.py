"""Reads and writes of a board's data, one module for each feature. Their scripts are in `lua/`."""
