"""Records, events, operations, errors and limits. No I/O."""
