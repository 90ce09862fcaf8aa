"""Deletes old history, so that a board under steady load does not grow.

A sweep moves the start of the log. It then deletes, in batches, whatever neither a read of a later
moment nor unfinished work can reach. It is safe to interrupt a sweep, or to run two at once.
"""

from namespaces.retention.runs import delete_ended_runs
from namespaces.retention.sweep import sweep_if_due

__all__ = ["delete_ended_runs", "sweep_if_due"]
