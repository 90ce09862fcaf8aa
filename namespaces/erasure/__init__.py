"""Erasure: removes data from every store of a board, and from the files of Redis."""
