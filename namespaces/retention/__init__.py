"""Lets go of what only history needs, so that a board under steady load stays flat.

A sweep moves the start of the log, and then deletes, a slice at a time, whatever no reader of a
later moment and no unfinished work can reach. It can be cut short, or run twice at once.
"""

from namespaces.retention.sweep import sweep_if_due

__all__ = ["sweep_if_due"]
