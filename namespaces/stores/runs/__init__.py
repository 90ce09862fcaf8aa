"""Runs in Redis. `items.py` describes the layout."""

from namespaces.redis.scripts import Script
from namespaces.stores.timers import on_timer

on_timer("run", Script("runs/lapse"))
on_timer("run_expiry", Script("runs/expire"))
on_timer("approval", Script("runs/expire_approvals"))
