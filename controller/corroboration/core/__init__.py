"""The decisions of corroboration. No I/O, no clock, no threads."""
