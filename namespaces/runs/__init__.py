"""Runs in Redis. `items.py` describes the layout."""

from namespaces.runs import events as events
from namespaces.scripts import Script
from namespaces.timers import on_timer

on_timer("run", Script("runs/lapse"))
on_timer("run_expiry", Script("runs/expire"))
on_timer("approval", Script("runs/expire_approvals"))
