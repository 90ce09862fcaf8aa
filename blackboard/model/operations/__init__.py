"""The requests that a server answers, a module for each area. See `table`."""
