"""The calls of a `Board`, a class for each area."""
