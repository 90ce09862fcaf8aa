"""Imports everything that forked processes need, once, in their fork server."""

import gc
import os
import pkgutil
from importlib import import_module

# Only a process with one thread can be forked safely.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import_module("blackboard.server.daemon")
import_module("blackboard.server.config").read_settings(None)
import_module("blackboard.cli.main")
for module in pkgutil.walk_packages(import_module("blackboard.cli").__path__, "blackboard.cli."):
    if module.name.startswith(("blackboard.cli.commands.", "blackboard.cli.files.")):
        import_module(module.name)
import_module("tests.faults.rounds")
gc.freeze()
