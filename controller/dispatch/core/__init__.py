"""The rules of dispatch, with no I/O, clock or threads. Times are microseconds."""
