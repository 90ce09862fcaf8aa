"""Loads the modules of a package, so that each can enter what it offers in a table."""

import importlib
import pkgutil
from functools import cache
from types import ModuleType


@cache
def modules_of(package: str) -> list[ModuleType]:
    """The package's own modules and sub-packages, imported, by name."""
    found = pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}.")
    return [importlib.import_module(module.name) for module in found]
