"""Copies the Python of `agents/` into a wheel's `blackboard` package, for the demos to start."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class IncludeAgentsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # In an editable install a copy would shadow the checkout's own `blackboard`.
        if version != "editable":
            for path in Path(self.root, "agents").iterdir():
                if path.name != "typescript":
                    build_data["force_include"][str(path)] = f"blackboard/_agents/{path.name}"
